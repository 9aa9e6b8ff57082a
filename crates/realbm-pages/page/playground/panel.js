// One model's column: its density and draws, its held-out nats, and their history.

import { Chart } from "../lib/chart.js";
import { html } from "../lib/dom.js";
import { fixed } from "../lib/format.js";
import { drawDensity } from "../lib/plane.js";

/** @typedef {import("../lib/chart.js").Point} Point */
/**
 * @typedef {import("./training.js").Progress & {
 *   density: import("../lib/contours.js").Grid,
 *   samples: Point[],
 *   held_out: number,
 *   standard_error: number,
 *   gaussian: number,
 * }} Frame
 */

export class Panel {
  /** Updates and nats. @type {Point[]} */
  history = [];
  #score = html("b", { class: "nats" });
  #error = html("span");
  #plane;
  #curve;

  /** @param {HTMLElement} parent @param {string} model @param {string} title */
  constructor(parent, model, title) {
    const plane = html("div", {
      class: "chart plane",
      "aria-label": `The density and draws of the ${title}`,
    });
    const curve = html("div", {
      class: "chart curve",
      "aria-label": `The held-out nats of the ${title} over training`,
    });
    const score = html("p", { class: "score" }, this.#score, this.#error);
    parent.append(html("div", { "data-model": model }, html("h3", {}, title), plane, score, curve));
    this.#plane = new Chart(plane);
    this.#curve = new Chart(curve);
  }

  /** @param {Frame | undefined} frame @param {Point} nats the range that all panels share @param {boolean} withSamples */
  draw(frame, nats, withSamples) {
    const { x, y } = frame?.density.window ?? { x: [0, 1], y: [0, 1] };
    const margin = { top: 1, right: 1, bottom: 1, left: 1 };
    this.#plane.draw({ x: { range: x, ticks: [] }, y: { range: y, ticks: [] }, margin }, () => {
      if (frame) drawDensity(this.#plane, frame.density);
      if (frame && withSamples) this.#plane.dots(frame.samples, "draw small");
    });
    this.#score.textContent = frame ? fixed(frame.held_out) : "–";
    this.#error.textContent = frame ? ` ± ${fixed(frame.standard_error)} nats` : "";

    const budget = frame?.budget ?? 1;
    /** @type {import("../lib/chart.js").Frame} */
    const axes = {
      x: { range: [0, budget], ticks: [] },
      y: { range: nats, ticks: frame ? undefined : [] },
      height: 86,
      margin: { left: 34, right: 1, top: 6, bottom: 6 },
    };
    this.#curve.draw(axes, () => {
      if (!frame) return;
      this.#curve.line(
        [0, budget].map((update) => [update, frame.gaussian]),
        "plain dotted",
      );
      this.#curve.line(this.history, "marg");
      this.#curve.dots(this.history.slice(-1), "marg medium");
    });
  }
}
