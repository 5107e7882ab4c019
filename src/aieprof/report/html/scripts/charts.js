/** Small charts of throughput and counter rates over time. */

/** @import { Series } from "./types.js" */
import { byId, hideTip, make, showTip } from "./dom.js";
import { FIRST_SHOWN, Listing } from "./listing.js";
import { matching } from "./search.js";
import { remembered } from "./state.js";
import { rounded } from "./text.js";

const MOST_PRINTED_CHARTS = 300;
const SVG = "http://www.w3.org/2000/svg";

/** @param {{series: Series[], leftOut: number}} charts */
export function setUpCharts({ series, leftOut }) {
  const parent = byId("charts", HTMLElement);
  const search = remembered(byId("chart-search", HTMLInputElement));
  const listing = new Listing(parent, chart, { mostPrinted: MOST_PRINTED_CHARTS, leftOut });
  const refresh = () => listing.show(matching(series, search.value, ({ name, about }) => `${name} | ${about}`));
  search.hidden = series.length <= FIRST_SHOWN && !search.value;
  search.addEventListener("input", refresh);
  parent.after(listing.rest);
  listing.followPrinting();
  refresh();
}

/** The least round number that is no less than the value. @param {number} value */
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 1.5, 2, 3, 4, 5, 6, 8].find((each) => each * power >= value) ?? 10);
}

/** @param {Series} series */
function chart({ name, about, unit, full, timeUnit, edges, values }) {
  const [start, end] = [edges[0], edges[values.length]];
  const peak = Math.max(...values.map((value) => value ?? 0));
  const top = roundUp(Math.max(peak, full));
  /** @param {number} value */
  const amount = (value) => rounded(value) + (unit.startsWith("%") ? unit : ` ${unit}`);
  const across = edges.map((edge) => (1000 * (edge - start)) / (end - start));
  const steps = values.map((value, i) => `V${100 - (100 * (value ?? 0)) / top}H${across[i + 1]}`);
  const lost = values.map((value, i) => (value === null ? `M${across[i]} 0H${across[i + 1]}V100H${across[i]}z` : ""));

  const plot = document.createElementNS(SVG, "svg");
  plot.setAttribute("viewBox", "0 0 1000 100");
  plot.setAttribute("preserveAspectRatio", "none");
  plot.setAttribute("role", "img");
  plot.setAttribute("aria-label", `${name}: at most ${amount(peak)}`);
  for (const [kind, data] of [["rule", "M0 0H1000M0 50H1000"], ["lost", lost.join("")], ["area", `M0 100${steps.join("")}V100`]]) {
    const path = plot.appendChild(document.createElementNS(SVG, "path"));
    path.setAttribute("class", kind);
    path.setAttribute("d", data);
  }
  plot.addEventListener("mouseleave", hideTip);
  plot.addEventListener("mousemove", (event) => {
    const { x, width } = plot.getBoundingClientRect();
    const at = (1000 * (event.clientX - x)) / width;
    const index = Math.max(values.findLastIndex((_, i) => across[i] <= at), 0);
    const value = values[index];
    const when = `${rounded(edges[index])} to ${rounded(edges[index + 1])} ${timeUnit}`;
    showTip(event, [value === null ? "events were lost" : amount(value), when]);
  });

  /** @param {string} kind @param {string[]} ticks */
  const axis = (kind, ticks) => make("div", { class: kind }, ...ticks.map((text) => make("span", {}, text)));
  return make(
    "figure",
    {},
    make("figcaption", {}, make("b", {}, name), make("span", {}, `${unit} · ${about}`)),
    axis("ticks", [top, top / 2, 0].map(rounded)),
    plot,
    axis("scale", [rounded(start), `${rounded(end)} ${timeUnit}`]),
  );
}
