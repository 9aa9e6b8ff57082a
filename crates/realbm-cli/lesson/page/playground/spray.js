// Drawing points with the pointer. They are kept as text, in hundredths, so that the address can hold them.

/** @typedef {import("../lib/chart.js").Point} Point */

const POINTS_A_PUFF = 5;
const SPREAD = 0.3;
const MOST_POINTS = 3000;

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
  const puff = (/** @type {PointerEvent} */ event) => {
    const [x, y] = chart.pointAt(event);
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
    puff(event);
  });
  host.addEventListener("pointermove", puff);
  host.addEventListener("lostpointercapture", () => {
    const text = points?.map((point) => point.map((entry) => Math.round(100 * entry)).join("_")).join("*");
    points = last = undefined;
    if (text !== undefined) settings.set({ drawn: text });
  });
}
