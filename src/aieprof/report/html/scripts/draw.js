/** Paints the timeline. Its cost depends on the pixels on screen, not on the number of spans. */

/** @import { CutCalls, Spans } from "./spans.js" */
/** @import { RowData, UnitData } from "./types.js" */
/** @import { View } from "./view.js" */
import { whole } from "./text.js";
import { LINE_HEIGHT, RULER_HEIGHT } from "./view.js";

const BAR_HEIGHT = 16;
const BAR_TOP = (LINE_HEIGHT - BAR_HEIGHT) / 2;
const OCCUPANCY_PIXELS = 2;
const FEWEST_PIXELS_PER_SPAN = 4;
const FAINTEST_SPAN = 0.4;
const POINT_PIXELS = 9;
const FEWEST_PIXELS_FOR_TITLE = 44;
const SMOOTHED_CYCLES = 32;
const MOST_WIDTHS_KEPT = 10_000;
const TICK_PIXELS = 110;
const FEWEST_TICKS = 5;

export class Painter {
  /** @type {Map<string, string>} */
  #colours = new Map();
  /** @type {Map<string, CanvasPattern | string>} */
  #patterns = new Map();
  /** @type {Map<string, number>} */
  #widths = new Map();
  /** Setting a font is slow, so it is set only when its weight changes. */
  #weight = "";
  #gutter = 0;
  #cyclesPerPixel = 1;

  /** @param {HTMLCanvasElement} canvas @param {View} view */
  constructor(canvas, view) {
    const pen = canvas.getContext("2d", { alpha: false });
    if (!pen) throw new Error("This browser cannot draw on a canvas");
    this.pen = pen;
    this.view = view;
    this.font = getComputedStyle(canvas).fontFamily;
  }

  forgetColours() {
    this.#colours.clear();
    this.#patterns.clear();
  }

  /** @param {number} ratio Device pixels to each of the view's. */
  paint(ratio) {
    const { pen, view } = this;
    const [width, height] = [view.width, view.height].map((size) => Math.round(size * ratio));
    if (pen.canvas.width !== width || pen.canvas.height !== height) Object.assign(pen.canvas, { width, height });
    pen.setTransform(ratio, 0, 0, ratio, 0, 0);
    pen.textBaseline = "middle";
    this.#weight = "";
    this.#gutter = view.gutter;
    this.#cyclesPerPixel = view.cyclesPerPixel;
    this.#box("card", 0, 0, view.width, view.height);
    const [lines, ticks] = [view.visible(), this.#ticks()];
    for (const tick of ticks) this.#box("raised", Math.round(view.x(tick)), 0, 1, view.height);
    for (const { group, row, y, index } of lines) {
      if (!row) {
        this.#box("raised", 0, y, view.width, LINE_HEIGHT);
        const title = group.title + (group.aligned ? "" : " (not aligned with other tiles)");
        this.#text(title, "text", 8, y + LINE_HEIGHT / 2, view.width - 16, "600");
        continue;
      }
      if (index === view.cursor?.line) this.#box("accent-wash", 0, y, view.width, LINE_HEIGHT);
      this.#box(row.kind, 6, y + 7, 8, 8);
      this.#title(row, row.size || row.cut ? "text" : "quiet", 19, y + LINE_HEIGHT / 2, view.gutter - 23);
      if (row.unit !== null) this.#unrecorded(group.units[row.unit], y);
      const cut = view.cutCalls(row);
      if (cut) this.#cutCalls(row, cut, y + BAR_TOP);
      this.#row(row, y + BAR_TOP);
    }
    if (!lines.length) this.#text("Nothing matches.", "quiet", 10, RULER_HEIGHT + LINE_HEIGHT / 2, 200);
    this.#ruler(ticks);
    this.#markers();
  }

  /** Walks from left to right: a span with room is drawn as it is, and others as their share. @param {RowData} row @param {number} y */
  #row(row, y) {
    const { pen, view } = this;
    const spans = view.spans(row);
    const { starts, count } = spans;
    const room = FEWEST_PIXELS_PER_SPAN * this.#cyclesPerPixel;
    const until = Math.min(spans.exactUntil, view.to);
    pen.fillStyle = this.#colour(row.kind);
    let cycle = view.from;
    let index = Math.max(spans.before(cycle), 0);
    while (index < count && starts[index] < until && cycle < until) {
      const start = Math.max(starts[index], cycle);
      if (starts[index + 1] - starts[index] < room) {
        cycle = this.#occupancy(spans, index, start, until, y, room);
        index = spans.next(cycle, index);
      } else {
        this.#span(row, start, spans.end(index), starts[index + 1], y);
        index++;
      }
    }
    if (until < view.to) {
      const from = Math.max(until, view.from);
      this.#occupancy(spans, count - 1, from, view.to, y, Infinity);
      pen.fillStyle = this.#pattern("dots");
      pen.fillRect(this.#x(from), y + BAR_HEIGHT + 1, this.#x(view.to) - this.#x(from), 2);
    }
  }

  /** @param {RowData} row @param {number} start @param {number} end @param {number} next The next one's start. @param {number} y */
  #span(row, start, end, next, y) {
    const { pen, view } = this;
    if (end < start || (end === start && start === view.from)) return;
    // Only the right edge lies within a pixel, so that the ink is as wide as the span.
    const left = Math.round(this.#x(start));
    const width = (Math.min(end, view.to) - start) / this.#cyclesPerPixel;
    const call = row.kind === "function" || row.kind === "wrapper";
    // A call that the next follows at once gives up half a pixel, so that they can be counted.
    const touching = call && next - end < this.#cyclesPerPixel / 2;
    pen.fillRect(left, y, Math.max(touching ? width - 0.5 : width, FAINTEST_SPAN), BAR_HEIGHT);
    if (call && width > FEWEST_PIXELS_FOR_TITLE) {
      this.#title(row, row.kind === "function" ? "on-function" : "text", left + 5, y + BAR_HEIGHT / 2, width - 10);
      pen.fillStyle = this.#colour(row.kind);
    }
  }

  /**
   * Draws columns as high as the share that spans cover, until a span has `room` before the next.
   * @param {Spans} spans
   * @param {number} index Of the last span that starts at or before `from`.
   * @param {number} from @param {number} to @param {number} y @param {number} room
   * @returns {number} The cycle that it reached.
   */
  #occupancy(spans, index, from, to, y, room) {
    const { pen, view } = this;
    const cycles = OCCUPANCY_PIXELS * this.#cyclesPerPixel;
    let x = Math.floor(this.#x(from));
    let cycle = from - (this.#x(from) - x) * this.#cyclesPerPixel;
    let [start, height, crowded] = [x, 0, true];
    let before = spans.covered(from, index);
    while (crowded && cycle < to) {
      index = spans.next((cycle += cycles), index);
      crowded = room === Infinity || spans.starts[index + 1] - spans.starts[index] < room;
      const after = spans.covered(cycle, index);
      // A column of a few cycles holds now one pulse more and now one fewer, which would ripple.
      const share =
        cycles < SMOOTHED_CYCLES && crowded
          ? (spans.covered(cycle + cycles) - spans.covered(cycle - 2 * cycles)) / (3 * cycles)
          : (after - before) / cycles;
      const next = after > before ? Math.max(Math.round(BAR_HEIGHT * share), 1) : 0;
      if (next !== height) {
        if (height) pen.fillRect(start, y + BAR_HEIGHT - height, x - start, height);
        start = x;
        height = next;
      }
      before = after;
      x += OCCUPANCY_PIXELS;
    }
    if (height) pen.fillRect(start, y + BAR_HEIGHT - height, Math.min(x, Math.round(this.#x(view.to))) - start, height);
    return cycle;
  }

  /** As `View.x`, without working out the scale again for each of many thousand spans. @param {number} cycle */
  #x(cycle) {
    return this.#gutter + (cycle - this.view.from) / this.#cyclesPerPixel;
  }

  /** Pale, and pointed where the call goes on. @param {RowData} row @param {CutCalls} cut @param {number} y */
  #cutCalls(row, cut, y) {
    const { pen, view } = this;
    pen.strokeStyle = this.#colour(row.kind === "function" ? row.kind : "strong-line");
    for (const index of this.#inView(cut.spans)) {
      const [start, end] = [cut.spans.starts[index], cut.spans.end(index)];
      const [left, right] = [view.x(Math.max(start, view.from)), view.x(Math.min(end, view.to))];
      const point = Math.min(POINT_PIXELS, (right - left) / 2);
      const [before, after] = [cut.began(index) ? 0 : point, cut.returned(index) ? 0 : point];
      const [top, middle, bottom] = [y + 0.5, y + BAR_HEIGHT / 2, y + BAR_HEIGHT - 0.5];
      const outline = new Path2D(
        `M${left} ${middle}L${left + before} ${top}H${right - after}L${right} ${middle}L${right - after} ${bottom}H${left + before}z`,
      );
      pen.fillStyle = this.#colour(row.kind);
      pen.globalAlpha = 0.3;
      pen.fill(outline);
      pen.globalAlpha = Math.min(Math.max(right - left, FAINTEST_SPAN) / FEWEST_PIXELS_PER_SPAN, 1);
      pen.stroke(outline);
      pen.globalAlpha = 1;
      const room = right - left - 2 * POINT_PIXELS;
      if (room > FEWEST_PIXELS_FOR_TITLE) this.#title(row, "text", left + POINT_PIXELS, middle, room);
    }
  }

  /** Hatches what lies before the unit's start, in its gaps and after its end. @param {UnitData} unit @param {number} y */
  #unrecorded(unit, y) {
    const { pen, view } = this;
    /** @param {number} start @param {number} end */
    const hatch = (start, end, least = 0) => {
      const left = view.x(Math.max(start, view.from));
      const width = Math.max(view.x(Math.min(end, view.to)) - left, least);
      pen.fillStyle = this.#pattern("hatch");
      pen.fillRect(left, y, width, LINE_HEIGHT);
    };
    if (unit.start > view.from) hatch(view.from, unit.start);
    if (unit.end < view.to) hatch(unit.end, view.to);
    const gaps = view.gaps(unit);
    // A loss of unknown length has none, but must still be seen.
    for (const index of this.#inView(gaps)) hatch(gaps.starts[index], gaps.end(index), 3);
  }

  /** The indices of the spans in view, at most about one to a pixel. @param {Spans} spans */
  *#inView(spans) {
    const { view } = this;
    let index = Math.max(spans.before(view.from), 0);
    while (index < spans.count && spans.starts[index] < view.to) {
      if (spans.end(index) >= view.from) yield index;
      index = Math.max(index + 1, spans.before(spans.starts[index] + view.cyclesPerPixel));
    }
  }

  /** Round numbers of cycles, far enough apart for their labels. */
  #ticks() {
    const { from, to, cyclesPerPixel } = this.view;
    const least = Math.max(Math.min(TICK_PIXELS * cyclesPerPixel, (to - from) / FEWEST_TICKS), 1);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((each) => each * power >= least) ?? 10);
    const first = Math.ceil(from / step);
    return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, i) => (first + i) * step);
  }

  /** @param {number[]} ticks */
  #ruler(ticks) {
    const { view } = this;
    this.#box("card", 0, 0, view.width, RULER_HEIGHT);
    this.#box("line", 0, RULER_HEIGHT - 1, view.width, 1);
    this.#text("cycle", "quiet", 8, RULER_HEIGHT / 2, 80);
    let free = 0;
    for (const tick of ticks) {
      const [x, label] = [Math.round(view.x(tick)), whole(tick)];
      this.#box("strong-line", x, RULER_HEIGHT - 9, 1, 8);
      const right = x + 4 + this.#width(label);
      const covered = view.markers.some((cycle) => x - 8 < view.x(cycle) && view.x(cycle) < right + 10);
      if (x < free || right >= view.width || covered) continue;
      this.#text(label, "quiet", x + 4, RULER_HEIGHT / 2, Infinity);
      free = right + 8;
    }
  }

  #markers() {
    const { view } = this;
    /** @param {number} cycle */
    const inView = (cycle) => view.from <= cycle && cycle <= view.to;
    if (view.cursor && inView(view.cursor.cycle)) {
      this.#box("accent", Math.round(view.x(view.cursor.cycle)) - 1, RULER_HEIGHT, 2, view.height);
    }
    const [left, right] = view.markers.map((cycle) => view.x(Math.min(Math.max(cycle, view.from), view.to)));
    if (right !== undefined) this.#box("text", left, RULER_HEIGHT - 3, right - left, 3);
    view.markers.forEach((cycle, index) => {
      if (!inView(cycle)) return;
      const x = Math.round(view.x(cycle));
      this.#box("text", x, 4, 1, view.height);
      this.#box("text", x - 8, 4, 17, 17);
      this.#text("AB"[index], "card", x - 4, 13, Infinity, "600");
    });
  }

  /** @param {string} colour @param {[x: number, y: number, width: number, height: number]} box */
  #box(colour, ...box) {
    this.pen.fillStyle = this.#colour(colour);
    this.pen.fillRect(...box);
  }

  /**
   * The longest form of the row's title that fits.
   * @param {RowData} row @param {string} colour @param {number} x @param {number} y @param {number} room
   */
  #title({ title }, colour, x, y, room) {
    const shorter = this.view.labels.get(title) ?? [];
    this.#setWeight("400");
    const fitting = [title, ...shorter].find((form, i) => i === shorter.length || this.#width(form) <= room);
    this.#text(fitting ?? title, colour, x, y, room);
  }

  /** @param {string} weight */
  #setWeight(weight) {
    if (weight !== this.#weight) this.pen.font = `${weight} 12px ${this.font}`;
    this.#weight = weight;
  }

  /** In the current weight. Measuring is slow, and titles repeat. @param {string} text */
  #width(text) {
    const key = this.#weight + text;
    const width = this.#widths.get(key) ?? this.pen.measureText(text).width;
    if (this.#widths.size > MOST_WIDTHS_KEPT) this.#widths.clear();
    this.#widths.set(key, width);
    return width;
  }

  /**
   * Text that is too wide loses its middle, since names differ at their end too.
   * @param {string} text @param {string} colour @param {number} x @param {number} y @param {number} room
   */
  #text(text, colour, x, y, room, weight = "400") {
    const { pen } = this;
    this.#setWeight(weight);
    pen.fillStyle = this.#colour(colour);
    let shown = text;
    for (let kept = text.length, width; kept > 1 && (width = this.#width(shown)) > room; ) {
      kept = Math.min(Math.floor((kept * room) / width), kept - 1);
      shown = `${text.slice(0, Math.ceil(kept / 2))}…${text.slice(text.length - Math.floor(kept / 2))}`;
    }
    pen.fillText(shown, x, y + 0.5);
  }

  /** @param {string} name */
  #colour(name) {
    const colour = this.#colours.get(name) ?? getComputedStyle(this.pen.canvas).getPropertyValue(`--${name}`);
    this.#colours.set(name, colour);
    return colour;
  }

  /** @param {"hatch" | "dots"} name */
  #pattern(name) {
    let pattern = this.#patterns.get(name);
    if (!pattern) {
      const tile = Object.assign(document.createElement("canvas"), { width: 6, height: 6 });
      const pen = tile.getContext("2d");
      if (pen) pen.fillStyle = this.#colour("strong-line");
      if (name === "dots") pen?.fillRect(0, 0, 2, 6);
      else for (let i = 0; i < 6; i++) pen?.fillRect(i, 5 - i, 1, 1);
      pattern = this.pen.createPattern(tile, "repeat") ?? this.#colour("line");
      this.#patterns.set(name, pattern);
    }
    return pattern;
  }
}
