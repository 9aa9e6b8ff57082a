// One visible unit and two hidden units: the marginal, a conditional and the four states.

import { follow } from "../lib/api.js";
import { barRow } from "../lib/bars.js";
import { Chart, zip } from "../lib/chart.js";
import { one, show } from "../lib/dom.js";
import { fixed, percent, state } from "../lib/format.js";
import { StateRows } from "../lib/states.js";

/** @typedef {{probability: number, mean: number, deviation: number, density: number[], share: number[]}} State */
/**
 * @typedef {object} Picture
 * @property {number[]} x
 * @property {number[]} marginal
 * @property {State[]} states
 * @property {number} chosen
 * @property {[number, number][]} activations
 */

/** @param {HTMLElement} figure @param {import("../lib/settings.js").Settings} settings */
export function mountGrbm(figure, settings) {
  const densities = new Chart(one(figure, ".densities"));
  const activations = new Chart(one(figure, ".activations"));
  const rows = new StateRows(one(figure, ".states"), settings);
  follow(figure, settings, "grbm", (/** @type {Picture} */ picture) => {
    const { mean, deviation } = picture.states[picture.chosen];
    drawDensities(densities, picture);
    drawActivations(activations, picture);
    show(figure, { mean: fixed(mean), deviation: fixed(deviation) });
    rows.draw(picture.chosen, (index, button) => {
      const { probability } = picture.states[index];
      return barRow(
        button,
        probability,
        percent(probability, 1),
        index === picture.chosen ? "cond chosen" : "marg",
      );
    });
  });
}

/** @param {Chart} chart @param {Picture} picture */
function drawDensities(chart, { x, marginal, states, chosen }) {
  const y = { range: /** @type {[number, number]} */ ([0, 0.84]), label: "density" };
  chart.draw({ x: { range: [-8, 8] }, y, height: 300, margin: { bottom: 20 } }, () => {
    for (const { share } of states) chart.fill(zip(x, share), "marg");
    chart.line(zip(x, marginal), "marg thick");
    const { density, mean } = states[chosen];
    chart.line(zip(x, density), "cond dashed");
    chart.label([mean, Math.max(...density)], `h = ${state(chosen)}`, "cond middle", [0, -7]);
  });
}

/** @param {Chart} chart @param {Picture} picture */
function drawActivations(chart, { x, activations }) {
  /** @type {import("../lib/scale.js").Axis} */
  const y = { range: [-0.1, 1.1], label: "P(on | x)", ticks: [0, 1].map((value) => [value, String(value)]) };
  chart.draw({ x: { range: [-8, 8], label: "x" }, y, height: 64 }, () => {
    for (const unit of [0, 1]) {
      const chances = activations.map((pair) => pair[unit]);
      chart.line(zip(x, chances), `mean thin unit-${unit + 1}`);
      const inset = 15 + 25 * unit;
      const at = chances[0] > chances[chances.length - 1] ? inset : x.length - 1 - inset;
      chart.label([x[at], chances[at]], `h${"₁₂"[unit]}`, "mean middle", [0, chances[at] > 0.5 ? 15 : -6]);
    }
  });
}
