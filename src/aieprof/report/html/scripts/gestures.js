/** How the pointer and the keyboard move through the timeline. */

/** @import { View } from "./view.js" */
import { hideTip, showTip } from "./dom.js";
import { describe, HOVER_PIXELS } from "./readout.js";

const GRAB_PIXELS = 8;
const DRAG_PIXELS = 4;

/**
 * @param {HTMLCanvasElement} canvas
 * @param {View} view
 * @param {() => void} changed
 */
export function followPointer(canvas, view, changed) {
  /** @type {{x: number, marker: number, moved: boolean} | null} */
  let press = null;
  /** @param {number} x */
  const markerAt = (x) => view.markers.findLastIndex((cycle) => Math.abs(view.x(cycle) - x) <= GRAB_PIXELS);

  canvas.addEventListener("pointerdown", ({ button, offsetX: x, pointerId }) => {
    if (button || x < view.gutter - GRAB_PIXELS) return;
    press = { x, marker: markerAt(x), moved: false };
    canvas.setPointerCapture(pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    const { offsetX: x, offsetY: y } = event;
    if (!press) {
      canvas.style.cursor = x < view.gutter ? "default" : markerAt(x) < 0 ? "" : "ew-resize";
      const line = view.lineAt(y);
      const cycle = x < view.gutter ? null : view.cycleAt(x);
      showTip(event, line ? describe(view, line, cycle, HOVER_PIXELS * view.cyclesPerPixel) : []);
    } else if (press.moved || Math.abs(x - press.x) > DRAG_PIXELS) {
      if (press.marker >= 0) view.markers[press.marker] = view.snap(x, y);
      else view.pan((press.x - x) * view.cyclesPerPixel);
      press = { ...press, x, moved: true };
      hideTip();
      changed();
    }
  });
  canvas.addEventListener("pointerup", ({ offsetX: x, offsetY: y }) => {
    if (press && !press.moved) view.mark(view.snap(x, y));
    press = null;
    changed();
  });
  canvas.addEventListener("pointercancel", () => (press = null));
  canvas.addEventListener("pointerleave", hideTip);
  canvas.addEventListener("dblclick", ({ offsetX: x, offsetY: y }) => {
    const row = view.lineAt(y)?.row;
    if (!row || x < view.gutter) return;
    const spans = view.spans(row);
    const index = spans.near(view.cycleAt(x), HOVER_PIXELS * view.cyclesPerPixel);
    view.markers = index < 0 ? [] : [spans.starts[index], spans.end(index)];
    if (index >= 0) view.frame(spans.starts[index], spans.end(index));
    changed();
  });
  canvas.addEventListener("wheel", (event) => {
    const { deltaX, deltaY, offsetX } = event;
    hideTip();
    if (event.ctrlKey || event.metaKey) {
      view.zoom(Math.exp(deltaY / 250), view.cycleAt(Math.max(offsetX, view.gutter)));
    } else if (event.shiftKey || Math.abs(deltaX) > Math.abs(deltaY)) {
      view.pan((deltaX || deltaY) * view.cyclesPerPixel);
    } else return;
    event.preventDefault();
    changed();
  });
}

/**
 * @param {HTMLElement} target
 * @param {View} view
 * @param {() => void} changed
 */
export function followKeys(target, view, changed) {
  /** @param {number} step */
  const moveLine = (step) => {
    let line = view.cursor ? view.cursor.line + step : view.visible()[0]?.index;
    while (view.lines[line]?.row === null) line += view.cursor ? step : 1;
    if (view.lines[line]) view.cursor = { line, cycle: view.cursor?.cycle ?? Math.ceil(view.from) };
  };
  /** @param {number} step */
  const moveEdge = (step) => {
    if (!view.cursor) moveLine(1);
    const { cursor } = view;
    const row = cursor && view.lines[cursor.line].row;
    if (!cursor || !row) return;
    const at = Math.min(Math.max(cursor.cycle, Math.floor(view.from)), Math.ceil(view.to));
    const edges = view.edgesAround(row, at);
    cursor.cycle = (step > 0 ? edges.find((edge) => edge > at) : edges.findLast((edge) => edge < at)) ?? at;
    if (cursor.cycle < view.from || cursor.cycle > view.to) view.pan(cursor.cycle - (view.from + view.to) / 2);
  };
  /** @param {number} factor */
  const zoom = (factor) => {
    const at = view.cursor?.cycle ?? NaN;
    view.zoom(factor, view.from <= at && at <= view.to ? at : undefined);
  };
  /** @type {Record<string, (() => void) | undefined>} */
  const actions = {
    ArrowUp: () => moveLine(-1),
    ArrowDown: () => moveLine(1),
    ArrowLeft: () => moveEdge(-1),
    ArrowRight: () => moveEdge(1),
    ShiftArrowLeft: () => view.pan((view.from - view.to) / 4),
    ShiftArrowRight: () => view.pan((view.to - view.from) / 4),
    "+": () => zoom(0.5),
    "=": () => zoom(0.5),
    "-": () => zoom(2),
    0: () => view.fit(),
    Enter: () => view.cursor && view.mark(view.cursor.cycle),
    Escape: () => Object.assign(view, { markers: [], cursor: null }),
  };

  target.addEventListener("keydown", (event) => {
    const action = (event.shiftKey && actions[`Shift${event.key}`]) || actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    hideTip();
    action();
    changed();
  });
}
