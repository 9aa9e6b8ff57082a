// Drawing points with the pointer or the keyboard. They are kept as text, in hundredths, so that the address can hold them.

import { html } from "../lib/dom.js";

/** @typedef {import("../lib/chart.js").Point} Point */

const POINTS_A_PUFF = 5;
const SPREAD = 0.3;
export const MOST_POINTS = 3000;
/** @type {Record<string, Point>} */
const STEPS = { ArrowLeft: [-0.25, 0], ArrowRight: [0.25, 0], ArrowUp: [0, 0.25], ArrowDown: [0, -0.25] };

/** @param {unknown} text @returns {Point[]} */
export function readDrawn(text) {
  const pairs = [...String(text).matchAll(/(-?\d{1,3})_(-?\d{1,3})/g)];
  return pairs.map(([, x, y]) => [Number(x) / 100, Number(y) / 100]);
}

/**
 * @param {import("../lib/chart.js").Chart} chart
 * @param {import("../lib/settings.js").Settings} settings
 * @param {(points: Point[]) => void} preview is given all the points so far, while a stroke lasts
 */
export function enableSpray(chart, settings, preview) {
  /** @type {Point[] | undefined} */
  let points;
  /** @type {Point | undefined} */
  let last;
  const scatter = () => SPREAD * (Math.random() + Math.random() + Math.random() - 1.5);
  const puff = (/** @type {Point} */ [x, y]) => {
    if (!points || (last && Math.hypot(x - last[0], y - last[1]) < SPREAD / 4)) return;
    last = [x, y];
    for (let made = 0; made < POINTS_A_PUFF && points.length < MOST_POINTS; made++) {
      /** @type {Point} */
      const point = [x + scatter(), y + scatter()];
      if (point.every((entry) => Math.abs(entry) < 4)) points.push(point);
    }
    preview(points);
  };

  const { host } = chart;
  host.addEventListener("pointerdown", (event) => {
    if (settings.values.data !== "draw" || event.button !== 0) return;
    event.preventDefault();
    host.setPointerCapture(event.pointerId);
    points = readDrawn(settings.values.drawn);
    puff(chart.pointAt(event));
  });
  host.addEventListener("pointermove", (event) => puff(chart.pointAt(event)));
  const finish = () => {
    const text = points?.map((point) => point.map((entry) => Math.round(100 * entry)).join("_")).join("*");
    points = last = undefined;
    if (text !== undefined) settings.set({ drawn: text });
  };
  host.addEventListener("lostpointercapture", finish);

  /** @type {Point} */
  let place = [0, 0];
  const nozzle = html("div", { class: "nozzle" });
  host.append(nozzle);
  const move = (/** @type {Point} */ [right, up]) => {
    const within = (/** @type {number} */ entry) => Math.max(-3.75, Math.min(3.75, entry));
    place = [within(place[0] + right), within(place[1] + up)];
    nozzle.style.translate = chart
      .pixels(place)
      .map((pixel) => `${pixel}px`)
      .join(" ");
  };
  host.addEventListener("focus", () => move([0, 0]));
  host.addEventListener("keydown", (event) => {
    if (settings.values.data !== "draw" || !(event.key in STEPS || event.key === " ")) return;
    event.preventDefault();
    if (event.key !== " ") return move(STEPS[event.key]);
    points = readDrawn(settings.values.drawn);
    puff(place);
    finish();
  });
}
