/** Starts each view that the report has, and links them to each other. */

/** @import { Links } from "./cells.js" */
/** @import { PlacesData, TimelineData } from "./types.js" */
import { setUpArray } from "./array.js";
import { setUpCharts } from "./charts.js";
import { dataOf } from "./dom.js";
import { setUpGraph } from "./graph.js";
import { setUpPanel } from "./panel.js";
import { setUpTables } from "./table.js";
import { launchOf, setUpTimeline } from "./timeline.js";

function startViews() {
  /** @param {string} id */
  const has = (id) => document.getElementById(id) !== null;
  /** @type {PlacesData} */
  const { places, names } = dataOf("places");
  /** @type {TimelineData | null} */
  const traced = has("timeline") ? dataOf("timeline-data") : null;
  const timeline = traced && setUpTimeline(traced);
  const keys = new Map(names);
  /** @type {Links} */
  const links = {
    placeOf: (name) => keys.get(name),
    canShow: (call) => traced !== null && launchOf(traced, call) >= 0,
    show: (tile, call) => void timeline?.then((ready) => ready.showCall(tile, call)),
  };
  const showNode = has("graph") ? setUpGraph() : null;
  const onMap = has("array") ? setUpArray(dataOf("measures"), places) : () => "";
  if (has("over-time")) setUpCharts(dataOf("charts-data"));
  const tiles = new Set(traced?.launches.flatMap(({ groups }) => groups.map(({ tile }) => tile)));
  setUpPanel(places, { tables: setUpTables(links), links, onMap, traced: tiles });
  document.addEventListener("click", ({ target }) => {
    const { node, rows } = target instanceof HTMLAnchorElement ? target.dataset : {};
    if (node !== undefined) showNode?.(node);
    if (rows !== undefined) timeline?.then((ready) => ready.showTiles(rows.split(" ")));
  });
}

startViews();
