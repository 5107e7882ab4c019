/** Writes numbers. */

const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const DECIMAL = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 });
const SIGNIFICANT = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 4 });

/** @param {number} value */
export const whole = (value) => WHOLE.format(value);

/** @param {number} value */
export const rounded = (value) => (Math.abs(value) >= 1000 ? WHOLE : SIGNIFICANT).format(value);

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} cycles @param {number | null} cycleNs */
export function duration(cycles, cycleNs) {
  return counted(cycles, "cycle") + (cycleNs ? `, ${DECIMAL.format(cycles * cycleNs)} ns` : "");
}
