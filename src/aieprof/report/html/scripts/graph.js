/** Zooms, pans and searches the graph, and lights up a node's connections. */

import { arrowKeys, byId, onClick } from "./dom.js";
import { matching } from "./search.js";
import { remembered } from "./state.js";

const SMALLEST_FIT = 0.55;
const LEGIBLE_SCALE = 0.8;
const LARGEST_FIT = 1.15;
const SHORTEST_DRAG = 4;

/** @returns {(place: string) => void} Brings a tile's nodes, or a connection, into view. */
export function setUpGraph() {
  const port = byId("graph-port", HTMLElement);
  const picture = byId("graph-picture", SVGSVGElement);
  const search = remembered(byId("graph-search", HTMLInputElement));
  const boxes = [...picture.querySelectorAll("g")];
  const { width, height } = picture.viewBox.baseVal;
  const across = () => Math.min((port.offsetWidth - 20) / width, LARGEST_FIT);
  const fitting = () => Math.min(across(), (0.7 * innerHeight) / height);
  let scale = 1;
  /** @type {SVGGElement[]} */
  let found = [];
  let current = 0;

  /** Keeps the point that is `x` and `y` into the port where it is. @param {number} wanted */
  const zoom = (wanted, x = port.clientWidth / 2, y = port.clientHeight / 2) => {
    const factor = Math.min(Math.max(wanted, Math.min(fitting(), 0.5)), 3) / scale;
    const [left, top] = [(port.scrollLeft + x) * factor - x, (port.scrollTop + y) * factor - y];
    scale *= factor;
    picture.style.width = `${width * scale}px`;
    port.scrollTo(left, top);
  };
  /** @param {Element | null | undefined} box */
  const centreOn = (box) => {
    if (!box) return;
    const [own, frame] = [box.getBoundingClientRect(), port.getBoundingClientRect()];
    port.scrollBy(own.x - frame.x - (frame.width - own.width) / 2, own.y - frame.y - (frame.height - own.height) / 2);
  };
  /** @param {SVGGElement[]} some */
  const reveal = (some, index = 0) => {
    for (const box of found) box.classList.remove("found");
    for (const box of some) box.classList.add("found");
    [found, current] = [some, index];
    const count = some.length > 1 ? ` (${index + 1} of ${some.length})` : "";
    const none = search.value ? "Nothing matches." : "";
    byId("graph-found", HTMLElement).textContent = some.length ? some[index].dataset.name + count : none;
    if (!some.length) return;
    if (scale < LEGIBLE_SCALE) zoom(1);
    nameDot(some[index]);
    centreOn(some[index]);
  };
  const find = () => reveal(search.value.trim() ? matching(boxes, search.value, searchedText) : []);

  zoom(across() < SMALLEST_FIT ? LEGIBLE_SCALE : across(), 0, 0);
  centreOn(picture.querySelector(".box.limiting") ?? picture.querySelector(".kernel"));
  find();
  const sizes = new ResizeObserver(() => {
    const overflows = port.scrollWidth > port.clientWidth || port.scrollHeight > port.clientHeight;
    byId("graph-more", HTMLElement).hidden = !overflows;
  });
  sizes.observe(port);
  sizes.observe(picture);
  onClick("graph-in", () => zoom(scale * 1.4));
  onClick("graph-out", () => zoom(scale / 1.4));
  onClick("graph-fit", () => zoom(fitting()));
  search.addEventListener("input", find);
  search.addEventListener("keydown", ({ key }) => key === "Enter" && reveal(found, (current + 1) % found.length));
  port.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const { x, y } = port.getBoundingClientRect();
    zoom(scale * Math.exp(-event.deltaY / 300), event.clientX - x, event.clientY - y);
  });
  // The panel narrows the port, which must not hide the node that opened it.
  port.addEventListener("opened", ({ target }) => {
    const hidden = target instanceof Element ? target.getBoundingClientRect().right - port.getBoundingClientRect().right : 0;
    if (hidden > 0) port.scrollBy(hidden + 24, 0);
  });
  port.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    event.target?.dispatchEvent(new MouseEvent("click", { bubbles: true }));
  });
  followDrags(picture, port);
  lightWires(picture, boxes);
  arrowKeys(port, boxes);

  return (place) => {
    search.value = "";
    reveal(boxes.filter(({ dataset }) => dataset.place === place));
  };
}

/** Its name, and a node's function and tile. @param {SVGGElement} box */
function searchedText(box) {
  const lines = box.querySelector("title")?.textContent?.split("\n") ?? [];
  return lines.slice(0, box.classList.contains("link") ? 1 : 2).join(" | ");
}

/** In a large graph a connection is a dot, until it is looked for. @param {SVGGElement} box */
function nameDot(box) {
  if (box.querySelector("text")) return;
  const label = box.appendChild(document.createElementNS("http://www.w3.org/2000/svg", "text"));
  label.setAttribute("class", "sought");
  label.setAttribute("y", "-14");
  label.textContent = box.dataset.name ?? "";
}

/** A drag pans, and is no click even if it starts and ends on one node. @param {SVGSVGElement} picture @param {HTMLElement} port */
function followDrags(picture, port) {
  let [x, y, distance] = [0, 0, 0];
  picture.addEventListener("mousedown", (event) => ([x, y, distance] = [event.clientX, event.clientY, 0]));
  picture.addEventListener("mousemove", ({ buttons, clientX, clientY }) => {
    if (buttons !== 1) return;
    port.scrollBy(x - clientX, y - clientY);
    distance += Math.hypot(x - clientX, y - clientY);
    [x, y] = [clientX, clientY];
  });
  picture.addEventListener("click", (event) => {
    if (distance > SHORTEST_DRAG) event.stopPropagation();
    distance = 0;
  });
}

/** Lights the connections of the box under the pointer or in focus. @param {SVGSVGElement} picture @param {SVGGElement[]} boxes */
function lightWires(picture, boxes) {
  const wires = [...picture.querySelectorAll("path")].map((path) => ({
    path,
    ends: path.dataset.ends?.split(" ").map(Number) ?? [],
  }));
  /** @param {Event} event */
  const light = ({ target }) => {
    const index = boxes.findIndex((box) => target instanceof Node && box.contains(target));
    const near = new Set(wires.flatMap(({ ends }) => (ends.includes(index) ? ends : [])));
    for (const { path, ends } of wires) {
      const lit = ends.some((end) => near.has(end) && boxes[end].classList.contains("link"));
      path.classList.toggle("lit", lit);
    }
  };
  picture.addEventListener("mouseover", light);
  picture.parentElement?.addEventListener("focusin", light);
}
