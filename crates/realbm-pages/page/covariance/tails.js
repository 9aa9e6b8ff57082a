// The density along one filter, on a logarithmic scale.

import { follow } from "../lib/api.js";
import { Chart, zip } from "../lib/chart.js";
import { one, show } from "../lib/dom.js";
import { fixed, percent } from "../lib/format.js";

/** @typedef {{density: number[], kurtosis: number, beyond_three: number}} Tail */
/** @typedef {{x: number[], gaussian: Tail, mcrbm: Tail, mpot: Tail}} Tails */

/** @type {import("../lib/chart.js").Frame} */
const FRAME = {
  x: { range: [-6, 6], label: "standard deviations along the filter" },
  y: { range: [1e-5, 2], log: true, label: "density" },
  height: 290,
  margin: { left: 52 },
};

/** @param {HTMLElement} figure @param {import("../lib/settings.js").Settings} settings */
export function mountTails(figure, settings) {
  const chart = new Chart(one(figure, ".chart"));
  const draw = (/** @type {Tails} */ tails) => {
    const [chosen, other] =
      settings.values.model === "mpot" ? [tails.mpot, tails.mcrbm] : [tails.mcrbm, tails.mpot];
    chart.draw(FRAME, () => {
      chart.fill(zip(tails.x, chosen.density), "marg");
      chart.line(zip(tails.x, tails.gaussian.density), "plain dotted");
      chart.line(zip(tails.x, other.density), "marg off");
      chart.line(zip(tails.x, chosen.density), "marg thick");
    });
    show(figure, { comparison: compare(tails) });
    for (const name of /** @type {const} */ (["gaussian", "mcrbm", "mpot"])) {
      const { kurtosis, beyond_three } = tails[name];
      show(figure, { [`${name}-kurtosis`]: fixed(kurtosis), [`${name}-beyond`]: percent(beyond_three, 2) });
    }
  };
  follow(figure, settings, "covariance/tails", draw, ["steps", "seed"]);
}

/** The two models in words, from the figures that the words give. @param {Tails} tails */
function compare({ mpot, mcrbm }) {
  const peaks = [mpot, mcrbm].map(({ density }) => fixed(Math.max(...density)));
  const beyond = [mpot, mcrbm].map(({ beyond_three }) => fixed(100 * beyond_three));
  const word = (/** @type {string[]} */ [own, other], /** @type {string[]} */ words) =>
    words[1 + Math.sign(Number(own) - Number(other))];
  return (
    `The mPoT’s peak is ${word(peaks, ["lower than", "as high as", "higher than"])} the mcRBM’s (${peaks.join(" against ")}), ` +
    `and it has ${word(beyond, ["less", "as much", "more"])} beyond three standard deviations (${beyond.join("% against ")}%).`
  );
}
