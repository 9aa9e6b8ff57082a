// An HMC chain and a Gibbs chain, shown a step at a time.

import { follow } from "../lib/api.js";
import { Chart } from "../lib/chart.js";
import { one, onPress, show } from "../lib/dom.js";
import { drawDensity, PLANE } from "../lib/plane.js";
import { Player } from "../lib/player.js";

/** @typedef {import("../lib/chart.js").Point} Point */
/** @typedef {import("../lib/contours.js").Grid} Grid */
/** @typedef {{proposal: Point, accepted: boolean, path: Point[]}} Move */
/** @typedef {{start: Point, hmc: Move[], gibbs: Move[]}} Chains */

/**
 * @param {HTMLElement} figure
 * @param {import("../lib/settings.js").Settings} settings
 * @returns {(marginal: Grid) => void} takes the density to draw under the chains
 */
export function mountChains(figure, settings) {
  /** @type {Chains | undefined} */
  let chains;
  /** @type {Grid | undefined} */
  let density;
  const panels = /** @type {const} */ (["hmc", "gibbs"]).map((sampler) => {
    const panel = one(figure, `#${sampler}`);
    return { sampler, panel, chart: new Chart(one(panel, ".chart")) };
  });

  const draw = () => {
    if (!chains || !density) return;
    const steps = settings.number("steps");
    show(figure, { steps: `${steps} of ${chains.hmc.length}` });
    for (const { sampler, panel, chart } of panels) {
      drawChain(panel, chart, density, chains.start, chains[sampler].slice(0, steps));
    }
  };
  const step = async () => {
    const steps = settings.number("steps");
    const more = chains !== undefined && steps < chains.hmc.length;
    if (more) settings.set({ steps: steps + 1 });
    return more;
  };

  const player = new Player(figure, step, 160);
  onPress(figure, "step", () => {
    player.pause();
    step();
  });
  onPress(figure, "restart", () => settings.set({ steps: 0, seed: settings.number("seed") + 1 }));
  let drawnSteps = settings.values.steps;
  settings.onChange(() => {
    if (settings.values.steps !== drawnSteps) draw();
    drawnSteps = settings.values.steps;
  });
  const keep = (/** @type {Chains} */ reply) => {
    chains = reply;
    draw();
  };
  follow(figure, settings, "covariance/chains", keep, ["steps"]);
  return (marginal) => {
    density = marginal;
    draw();
  };
}

/** @param {HTMLElement} panel @param {Chart} chart @param {Grid} density @param {Point} start @param {Move[]} moves */
function drawChain(panel, chart, density, start, moves) {
  const proposals = (/** @type {boolean} */ accepted) =>
    moves.filter((move) => move.accepted === accepted).map((move) => move.proposal);
  const [accepted, rejected, last] = [proposals(true), proposals(false), moves.at(-1)];
  const visited = [start, ...accepted];
  chart.draw(PLANE, () => {
    drawDensity(chart, density);
    chart.dots(accepted, "draw accepted");
    chart.crosses(rejected, "bad thin rejected");
    if (last) {
      const from = visited[visited.length - (last.accepted ? 2 : 1)];
      chart.line([from, ...last.path, last.proposal], `${last.accepted ? "draw" : "bad"} thin move`);
    }
    chart.dots(visited.slice(-1), "halo large");
    chart.dots(visited.slice(-1), "draw large current");
  });
  const outcome = last?.accepted ? "Accepted." : "Rejected.";
  show(panel, {
    last: last ? outcome : "At the start.",
    tally: last ? `So far ${accepted.length} accepted, ${rejected.length} rejected.` : "",
  });
  one(panel, "[data-show=last]").className = last?.accepted === false ? "bad" : "";
}
