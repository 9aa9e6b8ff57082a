// One model trained on patches of photographs, with its filters as tiles.

import { call } from "../lib/api.js";
import { html, one } from "../lib/dom.js";
import { Training } from "./training.js";

/** @typedef {{name: string, values: number[]}} Bank */
/** @typedef {import("./training.js").Progress & {side: number, banks: Bank[]}} Frame */

const UPDATES_A_STEP = 50;
const TILES_A_ROW = 8;
/** Canvas pixels to one of a filter's, and between two tiles. */
const ZOOM = 10;
const GAP = 6;

/** @param {HTMLElement} figure @param {import("../lib/settings.js").Settings} settings */
export function mountPatches(figure, settings) {
  let model = settings.values.patch_model;
  /** @type {Training<Frame>} */
  const training = new Training(figure, {
    start: async (signal) => [await call("playground/start-patches", { model }, { signal })],
    draw([frame]) {
      const banks = one(figure, ".banks");
      if (frame) banks.replaceChildren(...frame.banks.map((bank) => tiles(bank, frame.side)));
      // The last model's keep their room, so that the page does not jump.
      banks.toggleAttribute("data-stale", !frame);
    },
    updates: UPDATES_A_STEP,
  });
  settings.onChange(() => {
    if (settings.values.patch_model === model) return;
    model = settings.values.patch_model;
    training.restart();
  });
  training.restart();
}

/** Each filter is scaled to its own largest entry. @param {Bank} bank @param {number} side */
function tiles({ name, values }, side) {
  const [size, pitch] = [side * side, side * ZOOM + GAP];
  const filters = values.length / size;
  const [width, height] = [TILES_A_ROW, Math.ceil(filters / TILES_A_ROW)].map((tiles) => tiles * pitch - GAP);
  const canvas = html("canvas", { width, height, role: "img", "aria-label": `${filters} ${name}` });
  const pen = canvas.getContext("2d");
  for (let filter = 0; pen && filter < filters; filter++) {
    const entries = values.slice(filter * size, (filter + 1) * size);
    const largest = Math.max(...entries.map(Math.abs)) || 1;
    const [left, top] = [(filter % TILES_A_ROW) * pitch, Math.floor(filter / TILES_A_ROW) * pitch];
    for (const [index, entry] of entries.entries()) {
      pen.fillStyle = `hsl(0 0% ${50 + (50 * entry) / largest}%)`;
      pen.fillRect(left + (index % side) * ZOOM, top + Math.floor(index / side) * ZOOM, ZOOM, ZOOM);
    }
  }
  return html("div", {}, html("h3", {}, `${filters} ${name}`), canvas);
}
