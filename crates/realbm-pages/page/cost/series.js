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

/** As text for the address, to four digits. @param {Row[]} rows */
export function writeRows(rows) {
  const short = (/** @type {number} */ value) => value.toExponential(3).replace("+", "");
  const fields = (/** @type {Row} */ row) => [
    row.dim,
    row.sampler,
    short(row.seconds_per_sweep),
    short(row.effective_samples_per_second),
  ];
  return rows.map((row) => fields(row).join("_")).join("*");
}

/** @param {unknown} text @returns {Row[]} */
export function readRows(text) {
  const found = String(text).matchAll(/([1-9]\d{0,3})_([a-z]+)_([1-9]\.\d+e-?\d{1,2})_(\d\.\d+e-?\d{1,2})/g);
  return [...found].map(([, dim, sampler, seconds, rate]) => ({
    dim: Number(dim),
    sampler,
    seconds_per_sweep: Number(seconds),
    effective_samples_per_second: Number(rate),
  }));
}
