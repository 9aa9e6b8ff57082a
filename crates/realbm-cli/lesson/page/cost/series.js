// The measured samplers, and their curves.

/** @typedef {{dim: number, sampler: string, seconds_per_sweep: number, effective_samples_per_second: number}} Row */

/** The samplers of a dense precision share its colour, and differ in stroke. */
export const SAMPLERS = [
  { key: "gibbs", name: "exact Gibbs", classes: "cov" },
  { key: "hmc", name: "HMC", classes: "cov dashed" },
  { key: "cg", name: "perturb and solve", classes: "cov dotted" },
  { key: "diagonal", name: "diagonal Gibbs", classes: "mean" },
];

/** @param {import("../lib/chart.js").Chart} chart @param {Row[]} rows @param {(row: Row) => number} height */
export function drawSeries(chart, rows, height) {
  for (const { key, classes } of SAMPLERS) {
    /** @type {import("../lib/chart.js").Point[]} */
    const points = rows.filter((row) => row.sampler === key).map((row) => [row.dim, height(row)]);
    chart.line(points, `${classes} measured ${key}`);
    chart.dots(points, `${classes.split(" ")[0]} medium`);
  }
}
