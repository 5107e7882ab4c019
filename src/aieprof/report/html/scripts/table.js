/** Tables that sort and filter, and show more rows on request. */

/** @import { Links } from "./cells.js" */
/** @import { Table, TableRow } from "./types.js" */
import { isDim, tableRow, textOf } from "./cells.js";
import { make } from "./dom.js";
import { FIRST_SHOWN, Listing } from "./listing.js";
import { matching } from "./search.js";
import { remembered } from "./state.js";

const MOST_PRINTED_ROWS = 2000;
const COLLATOR = new Intl.Collator("en", { numeric: true });

/** Draws each table whose data the page holds, and returns that data. @param {Links} links */
export function setUpTables(links) {
  return [...document.querySelectorAll(".table")].map((parent, index) => {
    /** @type {Table} */
    const table = JSON.parse(parent.textContent ?? "");
    setUpTable(parent, table, `filter-${index}`, links);
    return table;
  });
}

/** @param {Element} parent @param {Table} table @param {string} id Its filter's. @param {Links} links */
function setUpTable(parent, table, id, links) {
  const { listing, headers, element } = drawTable(table, links);
  const search = remembered(make("input", { id, type: "search", placeholder: "Filter" }));
  let { rows } = table;
  const refresh = () => listing.show(matching(rows, search.value, searchText));

  headers.forEach((header, index) => {
    const { kind, title } = table.columns[index];
    if (kind === "picture" || kind === "action" || rows.length < 2) return;
    header.replaceChildren(make("button", { type: "button" }, title));
    header.addEventListener("click", () => {
      const numeric = kind === "number";
      const descending = header.ariaSort ? header.ariaSort === "ascending" : numeric;
      for (const other of headers) other.removeAttribute("aria-sort");
      header.setAttribute("aria-sort", descending ? "descending" : "ascending");
      rows = sortedRows(rows, index + 1, numeric, descending ? -1 : 1);
      refresh();
    });
  });
  search.ariaLabel = `Filter: ${table.title}`;
  search.addEventListener("input", refresh);
  if (rows.length > FIRST_SHOWN) parent.parentElement?.querySelector(".bar")?.append(search);
  else search.value = "";
  parent.replaceChildren(element, listing.rest);
  listing.followPrinting();
  refresh();
}

/** The table with no rows yet, in a box that scrolls sideways. @param {Table} table @param {Links} links */
export function drawTable({ title, columns, leftOut }, links) {
  const body = make("tbody");
  const headers = columns.map((each) => make("th", { class: each.kind, title: each.help, scope: "col" }, each.title));
  const drawn = make("table", { "aria-label": title }, make("thead", {}, make("tr", {}, ...headers)), body);
  /** @param {TableRow} row */
  const draw = (row) => tableRow(row, columns, links);
  const listing = new Listing(body, draw, { mostPrinted: MOST_PRINTED_ROWS, leftOut });
  return { listing, headers, element: make("div", { class: "scroll" }, drawn) };
}

/** @param {TableRow} row */
function searchText([, ...cells]) {
  return cells.map((cell) => (typeof cell === "string" ? cell : `${cell.text} ${cell.note ?? ""}`)).join(" | ");
}

/**
 * In either direction, what was not measured goes last, and the compiler's code after the user's.
 * @param {TableRow[]} rows
 * @param {number} index
 * @param {boolean} numeric
 * @param {number} sign
 */
function sortedRows(rows, index, numeric, sign) {
  const keyed = rows.map((row) => {
    const text = textOf(row[index]);
    const value = numeric ? Number(text.replaceAll(",", "").match(/0x[\da-f]+|-?[\d.]+(e-?\d+)?/)?.[0]) : 0;
    return { row, text, value, rank: 2 * Number(isDim(row)) + Number(Number.isNaN(value)) };
  });
  keyed.sort((a, b) => a.rank - b.rank || sign * (numeric ? a.value - b.value : COLLATOR.compare(a.text, b.text)) || 0);
  return keyed.map(({ row }) => row);
}
