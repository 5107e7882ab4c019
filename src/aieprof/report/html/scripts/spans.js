/** One row's spans. Running totals give the occupancy of any range without visiting its spans. */

/** @import { PackedSpans, RowData } from "./types.js" */
import { accumulate, unpack } from "./packed.js";

export class Spans {
  /**
   * @param {Uint8Array} block
   * @param {PackedSpans} packed
   * @param {RowData["bins"]} [bins]
   * @param {number} [origin] Where the first bin starts.
   */
  constructor(block, packed, bins, origin = 0) {
    this.count = packed.lengths[1];
    this.starts = unpack(block, packed.steps, 1);
    this.starts[0] = packed.first;
    accumulate(this.starts);
    this.totals = accumulate(unpack(block, packed.lengths, 1));
    this.bins = bins && { origin, width: bins.width, totals: accumulate(unpack(block, bins.cycles, 1)) };
    /** Beyond this cycle, only the bins are known. */
    this.exactUntil = bins ? this.end(this.count - 1) : Infinity;
  }

  /** @param {number} index */
  end(index) {
    return this.starts[index] + this.totals[index + 1] - this.totals[index];
  }

  /**
   * The index of the last span that starts at or before the cycle, or -1.
   * @param {number} cycle
   * @param {number} low No span before this one starts after the cycle.
   * @param {number} high This one does.
   */
  before(cycle, low = 0, high = this.count) {
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.starts[middle] <= cycle) low = middle + 1;
      else high = middle;
    }
    return low - 1;
  }

  /** As `before`, and quicker for a cycle soon after the span at `index`. @param {number} cycle @param {number} index */
  next(cycle, index) {
    let step = 1;
    while (this.starts[index + step] <= cycle && index + step < this.count) step *= 4;
    return this.before(cycle, index + 1, Math.min(index + step, this.count));
  }

  /** The cycles that spans cover before this one. @param {number} cycle @param {number} index As `before` gives it. */
  covered(cycle, index = this.before(cycle)) {
    if (this.bins && cycle > this.exactUntil) {
      const { origin, width, totals } = this.bins;
      const bin = Math.min(Math.floor((cycle - origin) / width), totals.length - 2);
      const [start, end] = [Math.max(origin + bin * width, this.exactUntil), origin + (bin + 1) * width];
      const base = Math.max(totals[bin], this.totals[this.count]);
      return cycle >= end ? totals[bin + 1] : base + ((totals[bin + 1] - base) * (cycle - start)) / (end - start);
    }
    return index < 0 ? 0 : this.totals[index] + Math.min(cycle, this.end(index)) - this.starts[index];
  }

  /** How many spans reach into the open range, and for how many cycles. @param {number} from @param {number} to */
  within(from, to) {
    const first = this.before(from);
    const straddles = first >= 0 && this.end(first) > from;
    const count = from < to ? this.before(to - 1) - first + Number(straddles) : 0;
    return { count, cycles: this.covered(to) - this.covered(from) };
  }

  /** The span at the cycle or else the nearest within reach, or -1. @param {number} cycle @param {number} reach */
  near(cycle, reach) {
    const index = this.before(cycle);
    const since = index < 0 ? Infinity : cycle - this.end(index);
    const until = index + 1 < this.count ? this.starts[index + 1] - cycle : Infinity;
    if (Math.min(since, until) > reach) return -1;
    return since < until ? index : index + 1;
  }

  /** The starts and ends on both sides of the cycle, in order. @param {number} cycle */
  edgesAround(cycle) {
    const index = this.before(cycle);
    const indices = [index - 1, index, index + 1].filter((each) => each >= 0 && each < this.count);
    return indices.flatMap((each) => [this.starts[each], this.end(each)]);
  }
}

/** The calls of one row whose start or end was not seen. */
export class CutCalls {
  /** @param {Uint8Array} block @param {NonNullable<RowData["cut"]>} packed */
  constructor(block, { spans, seen }) {
    this.spans = new Spans(block, spans);
    this.seen = unpack(block, seen);
  }

  /** @param {number} index */
  began(index) {
    return (this.seen[index] & 1) > 0;
  }

  /** @param {number} index */
  returned(index) {
    return (this.seen[index] & 2) > 0;
  }
}
