// The free energy along the weakest direction, and each spike state's least eigenvalue.

import { Chart } from "../lib/chart.js";
import { html, one } from "../lib/dom.js";
import { fixed } from "../lib/format.js";
import { StateRows } from "../lib/states.js";

/** @type {import("../lib/chart.js").Frame} */
const FRAME = {
  x: { range: [-8, 8], label: "distance along the weakest direction" },
  y: { range: [-4, 6], label: "free energy, from the origin’s" },
  height: 280,
};

/**
 * @param {HTMLElement} figure
 * @param {import("../lib/settings.js").Settings} settings
 * @returns {(picture: import("./figure.js").Picture) => void}
 */
export function mountBowl(figure, settings) {
  const rows = new StateRows(one(figure, "tbody"), settings);
  const chart = new Chart(one(figure, ".chart"));
  return ({ profile, marginal, states, chosen }) => {
    chart.draw(FRAME, () => {
      chart.fill(profile, marginal ? "marg" : "bad", FRAME.y.range[0]);
      chart.line(profile, `${marginal ? "marg" : "bad"} thick`);
    });
    rows.draw(chosen, (index, button) =>
      html(
        "tr",
        { class: states[index].definite ? "" : "bad" },
        html("th", { scope: "row" }, button),
        html("td", {}, fixed(states[index].least_eigenvalue)),
      ),
    );
  };
}
