/** Keeps what the reader chose across Back and a reload. */

const STATE_KEY = `aieprof ${location.pathname}`;

/** @returns {Record<string, string | undefined>} */
function savedState() {
  const [visit] = performance.getEntriesByType("navigation");
  if (!(visit instanceof PerformanceNavigationTiming) || visit.type === "navigate") return {};
  try {
    return JSON.parse(sessionStorage.getItem(STATE_KEY) ?? "{}");
  } catch {
    return {}; // A sandboxed frame has no storage.
  }
}

const saved = savedState();
/** @type {Map<string, () => string | undefined>} */
const savers = new Map();

addEventListener("pagehide", () => {
  const state = Object.fromEntries([...savers].map(([key, read]) => [key, read()]));
  try {
    sessionStorage.setItem(STATE_KEY, JSON.stringify(state));
  } catch {
    // The page then starts afresh.
  }
});

/**
 * What `read` gave when the page was last left.
 * @param {string} key
 * @param {() => string | undefined} read
 */
export function recall(key, read) {
  savers.set(key, read);
  return saved[key];
}

/**
 * The control, set as it was left. The browser would do that only after the view is drawn.
 * @template {HTMLInputElement | HTMLSelectElement} Control
 * @param {Control} control
 */
export function remembered(control) {
  control.setAttribute("autocomplete", "off");
  if (control instanceof HTMLInputElement && control.type === "checkbox") {
    control.checked = recall(control.id, () => String(control.checked)) === "true";
    return control;
  }
  const value = recall(control.id, () => control.value);
  const possible = control instanceof HTMLInputElement || [...control.options].some((each) => each.value === value);
  if (value !== undefined && possible) control.value = value;
  return control;
}
