// The plane of an mcRBM or an mPoT: its density, the chosen state's ellipse, and four arrows.

import { follow } from "../lib/api.js";
import { Chart } from "../lib/chart.js";
import { one, show } from "../lib/dom.js";
import { Arrow, describeEllipse, describeShades, drawDensity, drawEllipse, PLANE } from "../lib/plane.js";

/** @typedef {import("../lib/contours.js").Grid} Grid */
/** @typedef {import("../lib/plane.js").Ellipse} Ellipse */
/** @typedef {{marginal: Grid, conditional: Ellipse, resting: Ellipse}} Picture */

/**
 * @param {HTMLElement} figure
 * @param {import("../lib/settings.js").Settings} settings
 * @param {(marginal: Grid) => void} [onDensity]
 */
export function mountCovariance(figure, settings, onDensity) {
  const chart = new Chart(one(figure, ".plane"));
  const filters = ["r1", "r2"].map((name) => new Arrow(chart, settings, name, "cov"));
  const weights = ["w1", "w2"].map((name) => new Arrow(chart, settings, name, "mean"));
  const draw = (/** @type {Picture} */ { marginal, conditional, resting }) => {
    chart.draw(PLANE, () => {
      const { values } = settings;
      drawDensity(chart, marginal);
      drawEllipse(chart, resting, "plain dotted");
      for (const unit of [0, 1]) {
        filters[unit].draw(values.model === "mpot" || values[`g${unit + 1}`] === true);
        weights[unit].draw(values[`h${unit + 1}`] === true);
      }
      drawEllipse(chart, conditional, "halo");
      drawEllipse(chart, conditional, "cond dashed");
      chart.dots([conditional.centre], "cond large");
    });
    show(figure, { ...describeEllipse(conditional), shades: describeShades(marginal) });
    onDensity?.(marginal);
  };
  follow(figure, settings, "covariance", draw, ["steps", "seed"]);
}
