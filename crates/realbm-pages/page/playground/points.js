// Four models trained side by side on the same points.

import { call } from "../lib/api.js";
import { Chart } from "../lib/chart.js";
import { one, onPress, show } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { PLANE } from "../lib/plane.js";
import { Panel } from "./panel.js";
import { enableSpray, MOST_POINTS, readDrawn } from "./spray.js";
import { Training } from "./training.js";

/** @typedef {import("../lib/chart.js").Point} Point */
/** @typedef {import("../lib/contours.js").Window} Window */
/** @typedef {import("./panel.js").Frame} Frame */

const MODELS = { grbm: "Gaussian RBM", mcrbm: "mcRBM", mpot: "mPoT", ssrbm: "Spike and slab" };
const UPDATES_A_STEP = 50;
const FEWEST_POINTS = 20;
/** How long typing or sliding must rest before the models are built again. */
const SETTLE_MS = 150;

/** @param {HTMLElement} figure @param {import("../lib/settings.js").Settings} settings */
export function mountPoints(figure, settings) {
  const chart = new Chart(one(figure, ".data"));
  const panels = Object.entries(MODELS).map(
    ([model, title]) => new Panel(one(figure, ".models"), model, title),
  );
  /** @type {Frame[]} */
  let frames = [];

  /** @param {Point[]} points @param {Window} [window] */
  const drawData = (points, window = { x: PLANE.x.range, y: PLANE.y.range }) => {
    const frame = { x: { range: window.x }, y: { range: window.y }, margin: { bottom: 20 } };
    chart.draw(frame, () => chart.dots(points, "plain small"));
  };
  const drawModels = () => {
    const range = rangeOfNats(panels, frames[0]?.gaussian ?? 0);
    for (const [index, panel] of panels.entries())
      panel.draw(frames[index], range, settings.values.samples === true);
  };

  /** @param {AbortSignal} signal @returns {Promise<import("./training.js").Started<Frame>[]>} */
  const start = async (signal) => {
    const { data, seed, units, drawn, pasted } = settings.values;
    chart.host.classList.toggle("drawing", data === "draw");
    chart.host.tabIndex = data === "draw" ? 0 : -1;
    const sprayed = data === "draw" ? readDrawn(drawn) : [];
    drawData(sprayed);
    const isEmpty = data === "draw" ? !sprayed.length : data === "paste" && !String(pasted).trim();
    show(figure, { sizes: isEmpty ? "No points yet." : "" });
    if (isEmpty) return [];
    if (data === "draw" && sprayed.length < FEWEST_POINTS) {
      show(figure, {
        sizes: `${sprayed.length} drawn so far. Training needs ${FEWEST_POINTS} points, so draw more.`,
      });
      return [];
    }
    const own = data === "draw" ? { drawn: sprayed } : { text: pasted };
    const source = { seed, data: data === "draw" || data === "paste" ? own : { shape: data } };
    /** @type {{train: Point[], held_out: Point[], window: Window, notices: string[]}} */
    const { train, held_out, window, notices } = await call("playground/points", source, { signal });
    drawData([...train, ...held_out], window);
    if (sprayed.length >= MOST_POINTS) notices.push("the square is full, so clear it to draw others");
    const sizes = `${count(train.length)} points to train on, ${count(held_out.length)} held out`;
    show(figure, { sizes: `${[sizes, ...notices].join("; ")}.` });
    return Promise.all(
      Object.keys(MODELS).map((model) => call("playground/start", { source, model, units }, { signal })),
    );
  };
  const draw = (/** @type {Frame[]} */ latest) => {
    frames = latest;
    for (const [index, panel] of panels.entries()) {
      const frame = frames[index];
      panel.history = frame ? [...panel.history, [frame.updates, frame.held_out]] : [];
    }
    drawModels();
  };
  const training = new Training(figure, { start, draw, updates: UPDATES_A_STEP });

  enableSpray(chart, settings, drawData);
  onPress(figure, "clear", () => settings.set({ drawn: "" }));
  onPress(figure, "reseed", () => settings.set({ seed: settings.number("seed") + 1 }));
  const recipe = () =>
    JSON.stringify(["data", "seed", "units", "drawn", "pasted"].map((name) => settings.values[name]));
  let [started, timer] = [recipe(), 0];
  settings.onChange(() => {
    if (recipe() === started) return drawModels();
    started = recipe();
    figure.toggleAttribute("data-busy", true);
    clearTimeout(timer);
    timer = window.setTimeout(() => training.restart(), SETTLE_MS);
  });
  training.restart();
}

/** Every score so far, with room under the Gaussian's. @param {Panel[]} panels @param {number} gaussian @returns {Point} */
function rangeOfNats(panels, gaussian) {
  const gains = panels.flatMap((panel) => panel.history.map(([, nats]) => nats - gaussian));
  const [low, high] = [Math.min(-0.15, ...gains), Math.max(0.5, ...gains)];
  return [gaussian + low - 0.1 * (high - low), gaussian + high + 0.1 * (high - low)];
}
