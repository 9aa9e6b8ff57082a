// The contents page: a small picture from each of the first three parts.

import { attempt, call } from "../lib/api.js";
import { Chart, zip } from "../lib/chart.js";
import { one, show } from "../lib/dom.js";
import { percent } from "../lib/format.js";
import { drawDensity, drawEllipse } from "../lib/plane.js";

const HEIGHT = 170;
const margin = { top: 0, right: 0, bottom: 0, left: 0 };
const main = one(document, "main");

async function line() {
  /** @type {import("../grbm/figure.js").Picture} */
  const { x, marginal, states } = await call("grbm", {});
  const chart = new Chart(one(main, "#thumb-grbm"));
  const frame = { height: HEIGHT, margin };
  chart.draw({ ...frame, x: { range: [-5, 5], ticks: [] }, y: { range: [-0.08, 0.68], ticks: [] } }, () => {
    chart.fill(zip(x, marginal), "marg");
    chart.line(zip(x, marginal), "marg");
    chart.line(zip(x, states[0].density), "plain dotted");
    chart.line(zip(x, states[1].density), "cond dashed");
  });
}

/** @param {string} part @param {object} settings @param {number} reach how far up and down the picture goes */
async function plane(part, settings, reach) {
  /** @type {import("../covariance/figure.js").Picture} */
  const { marginal, conditional, resting } = await call(part, settings);
  const chart = new Chart(one(main, `#thumb-${part}`));
  const draw = () => {
    const across = (reach * chart.host.clientWidth) / HEIGHT;
    const frame = { height: HEIGHT, margin };
    chart.draw(
      { ...frame, x: { range: [-across, across], ticks: [] }, y: { range: [-reach, reach], ticks: [] } },
      () => {
        drawDensity(chart, marginal);
        drawEllipse(chart, resting, "plain dotted");
        drawEllipse(chart, conditional, "cond dashed");
      },
    );
  };
  draw();
  addEventListener("resize", draw);
}

async function mastery() {
  /** @type {import("../quiz/mastery.js").Mastery} */
  const { module } = await call("quiz/mastery", {});
  show(main, { mastery: percent(module) });
}

const squeezed = { w1_length: 0, w2_length: 0, r2_length: 0, cov_bias: 2.5, r1_length: 2.5, r1_angle: 120 };
attempt(main, () =>
  Promise.all([
    line(),
    plane("covariance", squeezed, 1.9),
    plane("spike-slab", { w1_length: 0.85 }, 1.7),
    mastery(),
  ]),
);
