/** What the timeline shows: which rows, which cycles, and the markers. */

/** @import { GroupData, PackedSpans, RowData, TimelineData, UnitData } from "./types.js" */
import { matching } from "./search.js";
import { CutCalls, Spans } from "./spans.js";

/** @typedef {{group: GroupData, row: RowData | null}} Line A row, or without one its group's heading. */

export const LINE_HEIGHT = 22;
export const RULER_HEIGHT = 28;
const RIGHT_MARGIN = 12;
const FEWEST_CYCLES = 8;
const SNAP_PIXELS = 8;

export class View {
  /** @type {Line[]} */
  lines = [];
  /** @type {number[]} */
  markers = [];
  /** The keyboard's place: a line and a cycle. @type {{line: number, cycle: number} | null} */
  cursor = null;
  width = 0;
  height = 0;
  scroll = 0;
  /** @type {Map<PackedSpans, Spans>} */
  #unpacked = new Map();
  /** @type {Map<RowData, CutCalls>} */
  #cut = new Map();

  /** @param {TimelineData} data @param {Uint8Array} block */
  constructor(data, block) {
    this.data = data;
    this.block = block;
    /** The shorter forms of each long title. */
    this.labels = new Map(data.labels.map(([title, ...shorter]) => [title, shorter]));
    this.launch = data.launches[0];
    this.from = this.launch.start;
    this.to = this.launch.end;
  }

  /** The width of the rows' names. */
  get gutter() {
    return Math.round(Math.min(Math.max(this.width * 0.2, Math.min(this.width * 0.42, 190)), 300));
  }

  get cyclesPerPixel() {
    return (this.to - this.from) / Math.max(this.width - this.gutter - RIGHT_MARGIN, 1);
  }

  /** @param {number} cycle */
  x(cycle) {
    return this.gutter + (cycle - this.from) / this.cyclesPerPixel;
  }

  /** @param {number} x */
  cycleAt(x) {
    return this.from + (x - this.gutter) * this.cyclesPerPixel;
  }

  /** @param {number} y @returns {Line | undefined} */
  lineAt(y) {
    return y < RULER_HEIGHT ? undefined : this.lines[Math.floor((y - RULER_HEIGHT + this.scroll) / LINE_HEIGHT)];
  }

  /** The lines on screen, each with its top. */
  visible() {
    const first = Math.floor(this.scroll / LINE_HEIGHT);
    return this.lines.slice(first, first + Math.ceil(this.height / LINE_HEIGHT)).map((line, i) => ({
      ...line,
      index: first + i,
      y: Math.round(RULER_HEIGHT + (first + i) * LINE_HEIGHT - this.scroll),
    }));
  }

  /** Rows are unpacked when they are first seen. @param {PackedSpans} packed @param {RowData["bins"]} [bins] */
  #unpack(packed, bins) {
    const spans = this.#unpacked.get(packed) ?? new Spans(this.block, packed, bins, this.launch.start);
    this.#unpacked.set(packed, spans);
    return spans;
  }

  /** @param {RowData} row */
  spans(row) {
    return this.#unpack(row.spans, row.bins);
  }

  /** @param {RowData} row */
  cutCalls(row) {
    if (row.cut && !this.#cut.has(row)) this.#cut.set(row, new CutCalls(this.block, row.cut));
    return this.#cut.get(row);
  }

  /** Where the unit lost events. @param {UnitData} unit */
  gaps(unit) {
    return this.#unpack(unit.gaps);
  }

  /** @param {GroupData} group @param {RowData} row @param {number} cycle @param {number} reach */
  recorded(group, row, cycle, reach) {
    if (row.unit === null) return true;
    const unit = group.units[row.unit];
    return unit.start <= cycle && cycle <= unit.end && this.gaps(unit).near(cycle, reach) < 0;
  }

  /** The row's starts and ends on both sides of the cycle, in order. @param {RowData} row @param {number} cycle */
  edgesAround(row, cycle) {
    const cut = this.cutCalls(row)?.spans.edgesAround(cycle) ?? [];
    return [...this.spans(row).edgesAround(cycle), ...cut].sort((a, b) => a - b);
  }

  /** Minor rows appear on request, by name, or for want of others. @param {string} query @param {boolean} all */
  filter(query, all) {
    const every = this.launch.groups.flatMap((group) => group.rows.map((row) => ({ group, row })));
    const found = matching(every, query, ({ group, row }) => `${group.title} | ${row.title}`);
    const byTitle = new Set(matching(this.launch.groups, query, ({ title }) => title));
    const major = found.filter(({ group, row }) => all || !row.minor || !byTitle.has(group));
    this.cursor = null;
    this.lines = (major.length ? major : found).flatMap((line, index, lines) =>
      lines[index - 1]?.group === line.group ? [line] : [{ group: line.group, row: null }, line],
    );
  }

  /** Shows this range, or the nearest that lies within the launch. @param {number} from @param {number} to */
  show(from, to) {
    const { start, end } = this.launch;
    const length = Math.min(Math.max(to - from, FEWEST_CYCLES), end - start);
    this.from = Math.min(Math.max((from + to - length) / 2, start), end - length);
    this.to = this.from + length;
  }

  /** Shows the range with some room on each side. @param {number} from @param {number} to */
  frame(from, to) {
    const room = 0.12 * (to - from);
    this.show(from - room, to + room);
  }

  fit() {
    this.show(this.launch.start, this.launch.end);
  }

  /** @param {number} factor Under 1 zooms in. */
  zoom(factor, around = (this.from + this.to) / 2) {
    const limited = Math.max(factor, FEWEST_CYCLES / (this.to - this.from));
    this.show(around + (this.from - around) * limited, around + (this.to - around) * limited);
  }

  /** @param {number} cycles */
  pan(cycles) {
    this.show(this.from + cycles, this.to + cycles);
  }

  /**
   * The nearest edge within reach: of the row under the pointer or, off the rows, of any on screen.
   * @param {number} x
   * @param {number} y
   */
  snap(x, y) {
    const cycle = Math.min(Math.max(this.cycleAt(x), this.from), this.to);
    const own = this.lineAt(y)?.row;
    const rows = own ? [own] : this.visible().flatMap(({ row }) => row ?? []);
    const edges = rows.flatMap((row) => this.edgesAround(row, cycle));
    const [nearest] = edges.sort((a, b) => Math.abs(a - cycle) - Math.abs(b - cycle));
    return Math.abs(nearest - cycle) <= SNAP_PIXELS * this.cyclesPerPixel ? nearest : Math.round(cycle);
  }

  /** A third marker starts a new pair. @param {number} cycle */
  mark(cycle) {
    this.markers = [...(this.markers.length === 1 ? this.markers : []), cycle];
  }
}
