// The free energy along the weakest direction, and each spike state's least eigenvalue.

import { Chart } from "../lib/chart.js";
import { html, one } from "../lib/dom.js";
import { fixed, state } from "../lib/format.js";

/** @type {import("../lib/chart.js").Frame} */
const FRAME = {
  x: { range: [-8, 8], label: "distance along the weakest direction" },
  y: { range: [-4, 6], label: "free energy, from the origin’s" },
  height: 280,
};

/** @param {HTMLElement} figure @returns {(picture: import("./figure.js").Picture) => void} */
export function mountBowl(figure) {
  const chart = new Chart(one(figure, ".chart"));
  return ({ profile, marginal, states }) => {
    chart.draw(FRAME, () => {
      chart.fill(profile, marginal ? "marg" : "bad", FRAME.y.range[0]);
      chart.line(profile, `${marginal ? "marg" : "bad"} thick`);
    });
    const rows = states.map(({ least_eigenvalue, definite }, index) =>
      html(
        "tr",
        { class: definite ? "" : "bad" },
        html("th", { scope: "row" }, state(index)),
        html("td", {}, fixed(least_eigenvalue)),
      ),
    );
    one(figure, "tbody").replaceChildren(...rows);
  };
}
