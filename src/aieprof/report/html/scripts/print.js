/** Unfolds the page for paper, and folds it again afterwards. */

import { applyTheme } from "./theme.js";

/** @type {((printing: boolean) => void)[]} */
const printListeners = [];
/** @type {HTMLDetailsElement[]} */
let unfolded = [];
let onPaper = false;

/** @param {(printing: boolean) => void} listener */
export function onPrint(listener) {
  printListeners.push(listener);
}

/** @param {boolean} printing */
function setPrinting(printing) {
  if (printing === onPaper) return;
  onPaper = printing;
  applyTheme(printing);
  if (printing) unfolded = [...document.querySelectorAll("details")].filter(({ open }) => !open);
  for (const details of unfolded) details.open = printing;
  for (const listener of printListeners) listener(printing);
}

addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
matchMedia("print").addEventListener("change", ({ matches }) => setPrinting(matches));
