/** A long list, of which the first few are shown and the rest on request or on paper. */

import { linkButton, make } from "./dom.js";
import { onPrint } from "./print.js";
import { whole } from "./text.js";

export const FIRST_SHOWN = 12;
const MORE_SHOWN = 200;

/** @template Item */
export class Listing {
  /** Says how many are shown, and offers more or fewer. */
  rest = make("p", { class: "rest" });
  /** @type {Item[]} */
  #items = [];
  #shown = FIRST_SHOWN;
  #printing = false;

  /**
   * @param {HTMLElement} parent
   * @param {(item: Item) => Node} draw
   * @param {{mostPrinted: number, leftOut: number}} bounds `leftOut` are not in the file.
   */
  constructor(parent, draw, bounds) {
    this.parent = parent;
    this.draw = draw;
    this.bounds = bounds;
  }

  /** @param {Item[]} items */
  show(items, count = this.#shown) {
    this.#items = items;
    this.#shown = count;
    const shown = Math.min(this.#printing ? this.bounds.mostPrinted : count, items.length);
    this.parent.replaceChildren(...items.slice(0, shown).map((item) => this.draw(item)));
    this.#offerRest(shown);
  }

  /** @param {boolean} printing */
  setPrinting(printing) {
    this.#printing = printing;
    this.show(this.#items);
  }

  /** Prints it whole for as long as the page lives. */
  followPrinting() {
    onPrint((printing) => this.setPrinting(printing));
  }

  /** @param {number} shown */
  #offerRest(shown) {
    const { rest } = this;
    const items = this.#items;
    const focused = rest.contains(document.activeElement);
    const more = Math.min(items.length - shown, MORE_SHOWN);
    rest.replaceChildren(...(items.length ? [] : ["Nothing matches."]));
    if (more) {
      rest.append(make("span", {}, `${whole(shown)} of ${whole(items.length)}`));
      rest.append(linkButton(`Show ${more} more`, () => this.show(items, shown + more)));
    }
    if (shown > FIRST_SHOWN) rest.append(linkButton("Show fewer", () => this.show(items, FIRST_SHOWN)));
    if (this.bounds.leftOut) rest.append(`To bound this file, ${whole(this.bounds.leftOut)} more are left out.`);
    if (focused) rest.querySelector("button")?.focus({ preventScroll: true });
  }
}
