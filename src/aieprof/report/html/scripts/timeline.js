/** The timeline's controls, and the ways in from other views. */

/** @import { Call, TimelineData } from "./types.js" */
import { byId, make, onClick } from "./dom.js";
import { Painter } from "./draw.js";
import { followKeys, followPointer } from "./gestures.js";
import { inflate } from "./packed.js";
import { onPrint } from "./print.js";
import { showReadouts } from "./readout.js";
import { matching } from "./search.js";
import { remembered } from "./state.js";
import { whole } from "./text.js";
import { onThemeChange } from "./theme.js";
import { LINE_HEIGHT, RULER_HEIGHT, View } from "./view.js";

const PRINTED_WIDTH = 900;
const PRINTED_PIXEL_RATIO = 2;
const LINES_IN_PICTURE = 25;
const MOST_PRINTED_LINES = 1000;

/** The index of the call's launch, or -1 if the timeline leaves it out. @param {TimelineData} data @param {Call} call */
export function launchOf(data, call) {
  return data.launches.findIndex(({ pass, launch }) => pass === call.pass && launch === call.launch);
}

/** @param {TimelineData} data */
export async function setUpTimeline(data) {
  const search = remembered(byId("row-search", HTMLInputElement));
  const allRows = remembered(byId("all-rows", HTMLInputElement));
  const launches = data.launches.length > 1 ? remembered(byId("launch", HTMLSelectElement)) : null;
  const view = new View(data, await inflate(byId("packed", HTMLElement).textContent ?? ""));
  const port = byId("rows", HTMLElement);
  const canvas = byId("canvas", HTMLCanvasElement);
  const painter = new Painter(canvas, view);
  let waiting = false;

  const redraw = () => {
    waiting = false;
    if (!port.clientWidth) return;
    Object.assign(view, { width: port.clientWidth, height: port.clientHeight, scroll: port.scrollTop });
    canvas.style.height = `${view.height}px`;
    painter.paint(devicePixelRatio);
    showReadouts(view);
  };
  const changed = () => {
    if (!waiting) requestAnimationFrame(redraw);
    waiting = true;
  };
  const refilter = () => {
    view.filter(search.value, allRows.checked);
    const height = RULER_HEIGHT + Math.max(view.lines.length, 1) * LINE_HEIGHT + 4;
    canvas.style.height = "0";
    byId("rows-extent", HTMLElement).style.height = `${height}px`;
    port.scrollTop = 0;
    redraw();
  };
  const revealCursor = () => {
    if (view.cursor) {
      const top = view.cursor.line * LINE_HEIGHT;
      const lowest = top + LINE_HEIGHT + RULER_HEIGHT - port.clientHeight;
      port.scrollTop = Math.max(Math.min(port.scrollTop, top - LINE_HEIGHT), lowest);
    }
    changed();
  };
  /** @param {number} index */
  const selectLaunch = (index) => {
    if (launches) launches.selectedIndex = index;
    if (view.launch === data.launches[index]) return;
    Object.assign(view, { launch: data.launches[index], markers: [] });
    view.fit();
  };
  /** @param {string} id @param {() => void} action */
  const control = (id, action) =>
    onClick(id, () => {
      action();
      changed();
    });

  launches?.addEventListener("change", () => {
    selectLaunch(launches.selectedIndex);
    refilter();
  });
  search.addEventListener("input", refilter);
  search.addEventListener("keydown", ({ key }) => {
    if (key !== "Enter") return;
    goToNextSpan(view, search.value);
    revealCursor();
  });
  allRows.addEventListener("change", refilter);
  control("zoom-in", () => view.zoom(0.5));
  control("zoom-out", () => view.zoom(2));
  control("zoom-fit", () => view.fit());
  control("zoom-iteration", () => showIteration(view, data.period ?? 0));
  control("clear-markers", () => (view.markers = []));
  followPointer(canvas, view, changed);
  followKeys(port, view, revealCursor);
  port.addEventListener("scroll", changed);
  new ResizeObserver(changed).observe(port);
  onThemeChange(() => {
    painter.forgetColours();
    changed();
  });
  onPrint((printing) => {
    byId("printed-rows", HTMLElement).replaceChildren(...(printing ? pictures(view) : []));
    changed();
  });
  selectLaunch(launches?.selectedIndex ?? 0);
  refilter();
  port.ariaBusy = "false";

  return {
    /** Shows one iteration of these tiles, or of all if none of them has rows. @param {string[]} tiles */
    showTiles(tiles) {
      const traced = data.launches.map(({ groups }) => groups.filter(({ tile }) => tiles.includes(tile)));
      const most = traced.reduce((best, groups) => Math.max(best, groups.length), 0);
      if (traced[data.launches.indexOf(view.launch)].length < most) {
        selectLaunch(traced.findIndex((groups) => groups.length === most));
      }
      search.value = traced[data.launches.indexOf(view.launch)].map(({ tile }) => tile).join(" ");
      refilter();
      view.fit();
      if (data.period) showIteration(view, data.period);
      changed();
    },
    /** @param {string} tile @param {Call} call */
    showCall(tile, call) {
      const { name, start, end } = call;
      selectLaunch(launchOf(data, call));
      const { rows = [] } = view.launch.groups.find((group) => group.tile === tile) ?? {};
      // Marked regions are drawn by kernel, so the row is the one that has this very span.
      const own = rows.filter((row) => row.kind === "function" && view.spans(row).starts.includes(start));
      const wanted = rows.find((row) => row.title === name) ?? own[0];
      search.value = tile;
      allRows.checked ||= wanted?.minor ?? false;
      refilter();
      const line = view.lines.findIndex(({ row }) => row === (own.length === 1 ? own[0] : wanted));
      Object.assign(view, { markers: [start, end], cursor: line < 0 ? null : { line, cycle: start } });
      view.frame(start, end);
      revealCursor();
      byId("timeline", HTMLElement).scrollIntoView();
      port.focus({ preventScroll: true });
    },
  };
}

/** Every row that the search leaves, in pictures that each fit a page. @param {View} view */
function pictures(view) {
  const lines = Math.min(view.lines.length, MOST_PRINTED_LINES);
  /** @type {HTMLElement[]} */
  const drawn = [];
  for (let first = 0; first < lines; first += LINES_IN_PICTURE) {
    const canvas = byId("printed-rows", HTMLElement).appendChild(make("canvas"));
    const height = RULER_HEIGHT + Math.min(lines - first, LINES_IN_PICTURE) * LINE_HEIGHT;
    Object.assign(view, { width: PRINTED_WIDTH, height, scroll: first * LINE_HEIGHT });
    new Painter(canvas, view).paint(PRINTED_PIXEL_RATIO);
    drawn.push(canvas);
  }
  if (lines < view.lines.length) drawn.push(make("p", {}, `${whole(lines)} of ${whole(view.lines.length)} rows`));
  return drawn;
}

/**
 * Frames one period from a call near the middle, of the function whose calls take longest.
 * @param {View} view
 * @param {number} period
 */
function showIteration(view, period) {
  const rows = view.lines.flatMap(({ row }) => (row?.kind === "function" && row.size > 1 ? [row] : []));
  const [row] = rows.sort((a, b) => b.cycles - a.cycles);
  let start = (view.from + view.to - period) / 2;
  if (row) {
    const spans = view.spans(row);
    start = spans.starts[spans.near(start + period / 2, Infinity)];
  }
  view.frame(start, start + period);
}

/**
 * Measures the span after the cursor. Without one, it takes the row whose own name fits best.
 * @param {View} view
 * @param {string} query
 */
function goToNextSpan(view, query) {
  const filled = view.lines.filter(({ row }) => row?.size || row?.cut);
  const named = matching(filled, query, ({ row }) => row?.title ?? "");
  const exact = named.find(({ row }) => row?.title.toLowerCase() === query.trim().toLowerCase());
  const usual = filled.find(({ row }) => row?.kind !== "wrapper") ?? filled[0];
  const line = view.cursor?.line ?? view.lines.indexOf(exact ?? named[0] ?? usual);
  const row = view.lines[line]?.row;
  const spans = row && (row.size ? view.spans(row) : view.cutCalls(row)?.spans);
  if (!spans) return;
  const index = (spans.before(view.cursor?.cycle ?? view.from - 1) + 1) % spans.count;
  const [start, end] = [spans.starts[index], spans.end(index)];
  Object.assign(view, { markers: row.size ? [start, end] : [], cursor: { line, cycle: start } });
  view.show(2 * start - end, 2 * end - start);
}
