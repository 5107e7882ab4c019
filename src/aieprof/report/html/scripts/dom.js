/** Builds and finds elements. Strings always become text, never markup. */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 */
export function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value) element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

/**
 * @template {Element} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 */
export function byId(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new Error(`The page has no ${kind.name} #${id}`);
  return element;
}

/** The data that the page holds under this id. @param {string} id */
export function dataOf(id) {
  return JSON.parse(byId(id, HTMLElement).textContent ?? "");
}

/** @param {string} id @param {() => void} action */
export function onClick(id, action) {
  document.getElementById(id)?.addEventListener("click", action);
}

/** @param {string} text @param {() => void} action */
export function linkButton(text, action) {
  const button = make("button", { type: "button", class: "link" }, text);
  button.addEventListener("click", action);
  return button;
}

/** A link that opens the panel of a tile or a link. @param {string} text @param {string} place */
export function placeButton(text, place) {
  return make("button", { type: "button", class: "link", "data-place": place }, text);
}

/** @param {MouseEvent} event @param {string[]} lines */
export function showTip(event, lines) {
  const tip = byId("tip", HTMLElement);
  tip.replaceChildren(...lines.map((line) => make("p", {}, line)));
  tip.hidden = !lines.length;
  tip.style.left = "0";
  const below = event.clientY + 18;
  const fits = below + tip.offsetHeight < innerHeight;
  tip.style.left = `${Math.max(Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20), 0)}px`;
  tip.style.top = `${fits ? below : event.clientY - tip.offsetHeight - 10}px`;
}

export function hideTip() {
  byId("tip", HTMLElement).hidden = true;
}

/** @type {Record<string, [number, number] | undefined>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/**
 * Makes many items one tab stop, within which an arrow key goes to the nearest in its direction.
 * @param {Element} parent
 * @param {(HTMLElement | SVGElement)[]} items
 */
export function arrowKeys(parent, items) {
  /** @param {Element} item */
  const centre = (item) => {
    const { x, y, width, height } = item.getBoundingClientRect();
    return [x + width / 2, y + height / 2];
  };
  if (items.length) items[0].tabIndex = 0;
  parent.addEventListener("focusin", ({ target }) => {
    if (!items.some((item) => item === target)) return;
    for (const item of items) item.tabIndex = item === target ? 0 : -1;
  });
  parent.addEventListener("keydown", (event) => {
    const step = event instanceof KeyboardEvent && ARROWS[event.key];
    if (!step || !(event.target instanceof Element)) return;
    event.preventDefault();
    const [x, y] = centre(event.target);
    const costs = items.map(centre).map(([toX, toY]) => {
      const along = (toX - x) * step[0] + (toY - y) * step[1];
      const across = Math.abs((toX - x) * step[1] + (toY - y) * step[0]);
      return along > 2 ? along + 3 * across : Infinity;
    });
    const least = Math.min(...costs);
    if (least < Infinity) items[costs.indexOf(least)].focus();
  });
}
