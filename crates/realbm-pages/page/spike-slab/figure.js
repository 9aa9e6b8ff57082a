// The plane of a spike and slab RBM, with its verdict and its margin.

import { follow } from "../lib/api.js";
import { Chart } from "../lib/chart.js";
import { one, show } from "../lib/dom.js";
import { fixed, state } from "../lib/format.js";
import { Arrow, describeEllipse, describeShades, drawDensity, drawEllipse, PLANE } from "../lib/plane.js";

/** @typedef {import("../lib/chart.js").Point} Point */
/** @typedef {import("../lib/plane.js").Ellipse} Ellipse */
/**
 * @typedef {object} Picture
 * @property {number} margin
 * @property {import("../lib/contours.js").Grid | null} marginal
 * @property {Ellipse | null} conditional
 * @property {Ellipse} resting
 * @property {{least_eigenvalue: number, definite: boolean, direction: Point}[]} states
 * @property {number} chosen
 * @property {number} weakest
 * @property {Point[]} profile
 * @property {{s: number[], densities: number[][], draws: Point[], centres: Point[]}} slabs
 */

/**
 * @param {HTMLElement} figure
 * @param {import("../lib/settings.js").Settings} settings
 * @param {(picture: Picture) => void} [onPicture]
 */
export function mountSpikeSlab(figure, settings, onPicture) {
  const chart = new Chart(one(figure, ".plane"));
  const columns = ["w1", "w2"].map((name) => new Arrow(chart, settings, name, "mean"));
  follow(figure, settings, "spike-slab", (/** @type {Picture} */ picture) => {
    const { marginal, conditional, resting, margin, states, chosen } = picture;
    const culprit = states[chosen].definite ? picture.weakest : chosen;
    chart.draw(PLANE, () => {
      if (marginal) drawDensity(chart, marginal);
      else drawFailure(chart, states[culprit].direction);
      drawEllipse(chart, resting, "plain dotted");
      for (const unit of [0, 1]) columns[unit].draw(settings.values[`h${unit + 1}`] === true);
      if (conditional) {
        drawEllipse(chart, conditional, "halo");
        drawEllipse(chart, conditional, "cond dashed");
      }
    });
    show(figure, {
      ...describeEllipse(conditional),
      shades: describeShades(marginal),
      margin: fixed(margin),
      verdict: verdict(picture, culprit),
    });
    one(figure, ".verdict").classList.toggle("bad", !marginal);
    const gauge = one(figure, ".gauge");
    gauge.classList.toggle("bad", margin <= 0 || !marginal);
    gauge.style.setProperty("--margin", String(Math.max(margin, -1)));
    onPicture?.(picture);
  });
}

/** @param {Chart} chart @param {Point} direction */
function drawFailure(chart, [x, y]) {
  /** @type {Point[]} */
  const line = [-8, 8].map((distance) => [distance * x, distance * y]);
  chart.line(line, "bad glow");
  chart.line(line, "bad offending");
  // The label keeps clear of the line.
  chart.label(
    [Math.abs(y) > 0.8 ? -2.2 * Math.sign(x * y || 1) : 0, 3.5],
    "no finite normaliser",
    "bad middle",
  );
}

/** @param {Picture} picture @param {number} culprit */
function verdict({ marginal, margin, states }, culprit) {
  if (marginal && margin > 0) return "Valid. The margin is positive, so every spike state has a Gaussian.";
  if (marginal)
    return "Valid. The margin cannot prove it, but all four spike states pass when checked one by one.";
  return (
    `The density has no finite normaliser. With spikes ${state(culprit)} the precision is not positive definite: ` +
    `along the red line its eigenvalue is ${fixed(states[culprit].least_eigenvalue)}.`
  );
}
