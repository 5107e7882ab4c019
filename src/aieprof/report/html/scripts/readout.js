/** What the timeline says in words: of a place on it, of its markers, and of what it leaves out. */

/** @import { Line, View } from "./view.js" */
import { byId, make } from "./dom.js";
import { counted, duration, rounded, whole } from "./text.js";

export const HOVER_PIXELS = 2;
const MOST_TILES_NAMED = 3;

/**
 * What a line holds at a cycle or, without one, in all.
 * @param {View} view
 * @param {Line} line
 * @param {number | null} cycle
 * @param {number} reach In cycles.
 */
export function describe(view, { group, row }, cycle, reach) {
  if (!row) return [];
  const { cycleNs } = view.data;
  const heading = [row.title, group.title];
  const [spans, cut] = [view.spans(row), view.cutCalls(row)];
  if (cycle === null) {
    const more = cut ? [`and ${counted(cut.spans.count, "call")} seen in part`] : [];
    return [...heading, `${counted(row.size, "span")}, ${duration(row.cycles, cycleNs)} in all`, ...more];
  }
  const index = cycle > spans.exactUntil ? -1 : spans.near(cycle, reach);
  const cutIndex = cut && index < 0 ? cut.spans.near(cycle, reach) : -1;
  if (cut && cutIndex >= 0) {
    const [start, end] = [cut.spans.starts[cutIndex], cut.spans.end(cutIndex)];
    const began = `${cut.began(cutIndex) ? "began at" : "began before"} cycle ${whole(start)}`;
    const ended = `${cut.returned(cutIndex) ? "returned at" : "had not returned by"} cycle ${whole(end)}`;
    return [...heading, `at least ${duration(end - start, cycleNs)}`, `It ${began}, and ${ended}`];
  }
  if (index < 0 && !view.recorded(group, row, cycle, reach)) return [...heading, "Nothing was recorded here"];
  if (cycle > spans.exactUntil || spans.before(cycle + reach) - spans.before(cycle - reach) > 2) {
    const around = Math.max(reach, 1);
    const share = (spans.covered(cycle + around) - spans.covered(cycle - around)) / (2 * around);
    const bin = cycle > spans.exactUntil && spans.bins ? spans.bins.width : 0;
    const over = `over about ${counted(Math.ceil(Math.max(2 * around, bin)), "cycle")}`;
    return [...heading, `${rounded(Math.round(1000 * share) / 10)}% of the time, ${over}`];
  }
  if (index < 0) return [];
  const [start, end] = [spans.starts[index], spans.end(index)];
  const which = `${whole(index + 1)} of ${whole(row.size)}`;
  return [...heading, duration(end - start, cycleNs), `cycle ${whole(start)} to ${whole(end)}; ${which}`];
}

/** @param {View} view */
export function showReadouts(view) {
  showCursor(view);
  showMarkers(view);
  showLost(view);
  showReduced(view);
}

/** Screen readers announce every change of these, so each changes only when it must. @param {string} id @param {string} text */
function say(id, text) {
  const element = byId(id, HTMLElement);
  if (element.textContent !== text) element.textContent = text;
  element.hidden = !text;
}

/** @param {View} view */
function showCursor(view) {
  if (!view.cursor) return say("cursor", "");
  const [line, { cycle }] = [view.lines[view.cursor.line], view.cursor];
  const there = describe(view, line, cycle, 0);
  const parts = there.length ? there : [line.row?.title, line.group.title];
  say("cursor", [`Cursor at cycle ${whole(cycle)}`, ...parts].join(" · "));
}

/** @param {View} view */
function showMarkers({ markers, data }) {
  const output = byId("markers", HTMLOutputElement);
  const places = markers.map((cycle, index) => `${"AB"[index]} at cycle ${whole(cycle)}`).join(", ");
  const length = markers.length > 1 ? duration(Math.abs(markers[1] - markers[0]), data.cycleNs) : "";
  const rest = ["Click to place a marker. It snaps to the nearest edge.", `${places}. Place another.`, ` ${places}`];
  if (output.textContent !== length + rest[markers.length]) {
    output.replaceChildren(length && make("b", {}, length), rest[markers.length]);
  }
  output.classList.toggle("on-screen", !length);
  byId("clear-markers", HTMLElement).hidden = !markers.length;
}

/** Warns of events that the tiles on screen lost between the markers. @param {View} view */
function showLost(view) {
  const [from, to] = view.markers.toSorted((a, b) => a - b);
  const groups = to === undefined ? [] : [...new Set(view.visible().map(({ group }) => group))];
  const losses = groups.flatMap((group) => {
    const each = group.units.map((unit) => view.gaps(unit).within(from, to));
    const [worst] = each.sort((a, b) => b.cycles - a.cycles || b.count - a.count);
    return worst?.count ? [{ tile: group.tile.replace(",", ", "), ...worst }] : [];
  });
  const parts = losses.slice(0, MOST_TILES_NAMED).map(({ tile, count, cycles }) => {
    return `${counted(count, "gap")} of ${cycles ? `${counted(cycles, "cycle")} in all` : "unknown length"} on (${tile})`;
  });
  if (losses.length > parts.length) parts.push(`and on ${counted(losses.length - parts.length, "more tile")}`);
  const consequence = "Spans there are missing, and so may be some of the time.";
  say("lost", parts.length ? `Events were lost between the markers: ${parts.join(", ")}. ${consequence}` : "");
}

/** @param {View} view */
function showReduced(view) {
  const notice = byId("reduced", HTMLElement);
  notice.hidden = !view.launch.groups.some(({ rows }) => rows.some(({ bins }) => bins));
  if (notice.hidden) return;
  const tiles = new Set(view.visible().map(({ group }) => `--tile ${group.tile}`));
  const range = `--from ${Math.max(Math.floor(view.from), 0)} --to ${Math.ceil(view.to)}`;
  const { run } = byId("export", HTMLElement).dataset;
  say("export", ["aieprof export", run, ...tiles, range, "-o part.pftrace"].join(" "));
}
