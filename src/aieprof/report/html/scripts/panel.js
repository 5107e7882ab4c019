/** The panel of one tile or link, which opens beside the page from anything that names it. */

/** @import { Links } from "./cells.js" */
/** @import { Listing } from "./listing.js" */
/** @import { Fact, Place, Table, TableRow } from "./types.js" */
import { meterPart } from "./cells.js";
import { byId, make, placeButton } from "./dom.js";
import { onPrint } from "./print.js";
import { drawTable } from "./table.js";

/**
 * @typedef {object} Sources What the other views add to a panel.
 * @property {Table[]} tables
 * @property {Links} links
 * @property {(tile: string) => string} onMap What the array's map says of a tile.
 * @property {Set<string>} traced The tiles on the timeline.
 */

const LONGEST_FIGURE = 18;

/** @param {Place[]} every @param {Sources} sources */
export function setUpPanel(every, sources) {
  const panel = byId("tile", HTMLElement);
  const places = new Map(every.map((place) => [place.key, place]));
  /** @type {HTMLElement | SVGElement | null} */
  let opener = null;
  /** @type {Place | undefined} */
  let shown;
  /** @type {Listing<TableRow>[]} */
  let listings = [];

  /** The page narrows beside the panel, so it is scrolled to keep what was clicked where it is. @param {Place} [place] */
  const show = (place) => {
    const top = opener?.getBoundingClientRect().top ?? 0;
    shown = place;
    for (const each of document.querySelectorAll(".tile[data-place], .box[data-place]")) {
      each.classList.toggle("open", each.getAttribute("data-place") === place?.key);
    }
    panel.hidden = !place;
    const closer = make("button", { type: "button" }, "Close");
    closer.addEventListener("click", close);
    listings = [];
    const title = make("div", { class: "bar" }, make("h2", { id: "tile-title" }, place?.title ?? ""), closer);
    panel.replaceChildren(title, ...(place ? describePlace(place, sources, listings) : []));
    if (opener?.isConnected) scrollBy(0, opener.getBoundingClientRect().top - top);
  };
  const close = () => {
    show();
    opener?.focus({ preventScroll: true });
  };

  for (const name of document.querySelectorAll("b[data-name]")) {
    const key = sources.links.placeOf(name.getAttribute("data-name") ?? "");
    if (key) name.replaceChildren(placeButton(name.textContent ?? "", key));
  }
  document.addEventListener("click", ({ target }) => {
    const source = target instanceof Element && target.closest("[data-place], [data-figure], #tile a");
    if (!(source instanceof HTMLElement || source instanceof SVGElement)) return;
    const { place, figure } = source.dataset;
    if (place) {
      if (!panel.contains(source)) opener = source;
      show(places.get(place));
      panel.scrollTop = 0;
      panel.focus({ preventScroll: true });
      opener?.dispatchEvent(new Event("opened", { bubbles: true }));
    } else if (getComputedStyle(panel).position === "fixed") show(); // It covers the page.
    if (figure) markFigure(byId(figure, HTMLElement));
  });
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape" && !event.defaultPrevented && shown) close();
  });
  document.getElementById("measure")?.addEventListener("change", () => shown && show(shown));
  onPrint((printing) => listings.forEach((listing) => listing.setPrinting(printing)));
}

/** @param {HTMLElement} figure */
function markFigure(figure) {
  document.querySelector(".cited")?.classList.remove("cited");
  figure.classList.add("cited");
  figure.scrollIntoView({ block: figure.closest("#tile") ? "nearest" : "center" });
  figure.focus({ preventScroll: true });
}

/** @param {Place} place @param {Sources} sources @param {Listing<TableRow>[]} listings Gains its tables. */
function describePlace(place, { tables, links, onMap, traced }, listings) {
  const figures = place.facts.flatMap(([scope, facts], section) => [
    make("h3", {}, scope),
    make("div", { class: "facts" }, ...facts.map((fact, index) => factRow(fact, `fact-${section}-${index}`))),
  ]);
  for (const table of tables) {
    const own = ownRows(table, place);
    if (!own.rows.length || !own.columns.length) continue;
    const { listing, element } = drawTable(own, links);
    listing.show(own.rows);
    listings.push(listing);
    figures.push(make("h3", {}, table.title), make("p", { class: "quiet" }, table.remark), element, listing.rest);
  }
  const remarks = figures.length || place.remarks.length ? place.remarks : ["Nothing was measured here."];
  const lines = [nameLine(place, links), onMap(place.key), ...remarks].filter(Boolean);
  return [...lines.map((line) => make("p", {}, line)), wayOut(place, traced), ...figures];
}

/** A connection's ends, or what a tile holds. @param {Place} place @param {Links} links */
function nameLine({ key, names, connection }, links) {
  const parts = names.flatMap((name, index) => {
    const own = links.placeOf(name);
    const before = connection ? (["From ", " to "][index] ?? ", ") : index ? ", " : "";
    return [before, own && own !== key ? placeButton(name, own) : name];
  });
  return names.length ? make("span", {}, ...parts) : "";
}

/** @param {Place} place @param {Set<string>} traced */
function wayOut({ key, tiles, names }, traced) {
  const ways = make("p", { class: "links" });
  if (names.length && document.querySelector(`.box[data-place="${key}"]`)) {
    ways.append(make("a", { href: "#graph", "data-node": key }, "See it in the graph"));
  }
  if (tiles.some((tile) => traced.has(tile))) {
    ways.append(make("a", { href: "#timeline", "data-rows": tiles.join(" ") }, "See it on the timeline"));
  }
  return ways;
}

/** @param {Fact} fact @param {string} id */
function factRow([name, text, colour, share], id) {
  const meter = colour ? [make("span", { class: text ? "meter" : "meter unmeasured" }, meterPart(colour, share ?? 0))] : [];
  const value = make("span", { class: text ? "value" : "value quiet" }, text || "not measured");
  const kind = text.length > LONGEST_FIGURE ? "sentence" : "";
  return make("p", { id, class: kind, tabindex: "-1" }, make("span", {}, name), " ", ...meter, value);
}

/** The rows of the place's tile or connection, under the main columns. @param {Table} table @param {Place} place */
function ownRows(table, { key, connection }) {
  const kept = table.columns.flatMap((column, index) => (column.brief ? [index] : []));
  const named = table.columns.findIndex(({ kind }) => kind === "name") + 1;
  const rows = table.rows.filter((row) => row[0] === key || (named && row[named] === connection));
  return {
    ...table,
    columns: kept.map((index) => table.columns[index]),
    rows: rows.map((row) => /** @type {TableRow} */ ([row[0], ...kept.map((index) => row[index + 1])])),
    leftOut: 0,
  };
}
