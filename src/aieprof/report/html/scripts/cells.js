/** Draws a table's rows. A tile, or a name that has a panel, becomes a link to it. */

/** @import { Call, Cell, TableColumn, TableRow } from "./types.js" */
import { linkButton, make, placeButton } from "./dom.js";

/**
 * @typedef {object} Links The ways from a cell to the other views.
 * @property {(name: string) => string | undefined} placeOf
 * @property {(call: Call) => boolean} canShow
 * @property {(tile: string, call: Call) => void} show Shows the call on the timeline.
 */

const LONGEST_UNBROKEN = 24;

/** @param {Cell} cell */
export const textOf = (cell) => (typeof cell === "string" ? cell : cell.text);

/** Whether it is the compiler's code, and not the user's. @param {TableRow} row */
export const isDim = (row) => row.some((cell) => typeof cell !== "string" && cell.dim);

/** Whether it may break within a word, as a short name must not. @param {Cell} cell @param {string} kind */
function isLong(cell, kind) {
  const note = typeof cell === "string" ? "" : (cell.note ?? "");
  return (kind === "text" || kind === "name") && Math.max(textOf(cell).length, note.length) > LONGEST_UNBROKEN;
}

/** @param {TableRow} row @param {TableColumn[]} columns @param {Links} links */
export function tableRow(row, columns, links) {
  const [tile, ...cells] = row;
  const drawn = cells.map((cell, index) => {
    const { kind } = columns[index];
    if (!cell && kind === "number") return make("td", { class: "number quiet", title: "not measured" }, "–");
    const text = textOf(cell);
    // A function's name may be on many tiles, so a row that has a tile is linked by that alone.
    const named = kind === "name" || (!tile && (index === 0 || (kind === "text" && text.includes("."))));
    const place = links.placeOf(`tile ${text}`) ?? (named ? links.placeOf(text) : undefined);
    const label = place ? placeButton(text, place) : text;
    return make("td", { class: isLong(cell, kind) ? `${kind} long` : kind }, ...content(cell, label, tile, links));
  });
  return make("tr", { class: isDim(row) ? "dim" : "" }, ...drawn);
}

/** @param {Cell} cell @param {Node | string} label @param {string} tile @param {Links} links */
function content(cell, label, tile, links) {
  if (typeof cell === "string") return [label];
  const { text, note, colour, share, histogram, parts, call } = cell;
  const picture = { role: "img", title: text };
  if (call) {
    const button = linkButton(text, () => links.show(tile, call));
    button.ariaLabel = `Show the slowest call of ${call.name}`;
    return links.canShow(call) ? [button] : [];
  }
  if (histogram) {
    const most = Math.max(...histogram);
    const heights = histogram.map((calls) => (calls ? `max(${(100 * calls) / most}%, 2px)` : "0"));
    const bars = heights.map((height) => make("i", { style: `height: ${height}` }));
    return [make("span", { class: "histogram", ...picture }, ...bars)];
  }
  if (parts) {
    const total = parts.reduce((sum, [, cycles]) => sum + cycles, 0);
    const bars = parts.map(([kind, cycles]) => meterPart(kind, cycles / total));
    return [make("span", { class: "meter", ...picture }, ...bars)];
  }
  if (colour && share !== undefined) return [make("span", { class: "meter wide" }, meterPart(colour, share))];
  if (colour) return [make("i", { class: "swatch", style: `background: var(--${colour})` }), label];
  return note ? [label, make("small", {}, note)] : [label];
}

/** @param {string} colour @param {number} share */
export function meterPart(colour, share) {
  return make("i", { style: `width: ${100 * share}%; background: var(--${colour})` });
}
