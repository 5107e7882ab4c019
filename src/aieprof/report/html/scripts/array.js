/** Colours the grid of tiles by the chosen measure. */

/** @import { Measure, Place } from "./types.js" */
import { arrowKeys, byId } from "./dom.js";
import { remembered } from "./state.js";

const HOT = 0.55;

/**
 * @param {Measure[]} measures
 * @param {Place[]} places
 * @returns {(tile: string) => string} What the map now says of a tile.
 */
export function setUpArray(measures, places) {
  const grid = byId("grid", HTMLElement);
  const tiles = new Map([...grid.querySelectorAll("button")].map((tile) => [tile.dataset.tile ?? "", tile]));
  const select = measures.length ? remembered(byId("measure", HTMLSelectElement)) : null;
  /** @returns {Measure | undefined} */
  const chosen = () => measures[Number(select?.value)];

  /** @param {string} key */
  const reading = (key) => {
    const [measure, tile] = [chosen(), tiles.get(key)];
    if (!measure || !tile) return "";
    const text = measure.tiles[key]?.[1];
    if (!text && tile.classList.contains("idle")) return "";
    return `On the map, ${measure.title}: ${text ? text + measure.unit : "not measured"}`;
  };
  const colour = () => {
    const measure = chosen();
    for (const { key, title, names } of places) {
      const tile = tiles.get(key);
      if (!tile) continue;
      const [heat, text] = measure?.tiles[key] ?? [0, ""];
      const idle = tile.classList.contains("idle");
      tile.classList.toggle("measured", !!text);
      tile.classList.toggle("unmeasured", !!measure && !text && !idle);
      tile.classList.toggle("hot", heat > HOT);
      tile.style.setProperty("--heat", `${100 * heat}%`);
      tile.lastElementChild?.replaceChildren(text || (tile.dataset.state ?? ""));
      tile.title = [title, ...names, reading(key)].join("\n").trim();
      tile.ariaLabel = tile.title;
    }
    if (!measure) return;
    byId("measure-low", HTMLElement).textContent = measure.low;
    byId("measure-top", HTMLElement).textContent = measure.top;
    byId("measure-several", HTMLElement).hidden = !measure.several;
  };

  const large = document.getElementById("large-tiles");
  if (large instanceof HTMLInputElement) remembered(large);
  arrowKeys(grid, [...tiles.values()]);
  select?.addEventListener("change", colour);
  colour();
  return reading;
}
