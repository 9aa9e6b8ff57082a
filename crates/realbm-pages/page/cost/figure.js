// The book's count of operations against dimension, with room for measured times.

import { follow } from "../lib/api.js";
import { Chart } from "../lib/chart.js";
import { one, show } from "../lib/dom.js";
import { count, duration, powerOfTen } from "../lib/format.js";
import { drawSeries } from "./series.js";

/** @typedef {import("../lib/chart.js").Point} Point */
/** @typedef {import("./series.js").Row} Row */
/** @typedef {Record<"dim" | "dense" | "diagonal" | "ratio" | "dense_seconds" | "diagonal_seconds", number>} Count */
/** @typedef {{chosen: Count, ends: Count[], operations_a_second: number, measurable_dims: number[]}} Estimate */

const CLOSE_DIM = 2000;

/** @type {Record<number, string>} */
const EXAMPLES = {
  2: "The pictures in this lesson.",
  16: "A small table of measurements.",
  64: "A grey patch of 8 × 8 pixels.",
  192: "A colour patch of 8 × 8 pixels.",
  256: "A grey patch of 16 × 16 pixels.",
  784: "A handwritten digit of 28 × 28 pixels.",
  1024: "A grey thumbnail of 32 × 32 pixels.",
  3072: "A colour thumbnail of 32 × 32 pixels.",
  4096: "A grey image of 64 × 64 pixels.",
  10000: "A grey image of 100 × 100 pixels.",
  40000: "A grey image of 200 × 200 pixels.",
  65536: "A grey image of 256 × 256 pixels.",
  150528: "A colour image of 224 × 224 pixels.",
  1000000: "A grey photograph of one megapixel.",
  3000000: "A colour photograph of one megapixel.",
};

/** @type {[number, string][]} */
const TIMES = [
  [1e-9, "1 ns"],
  [1e-6, "1 µs"],
  [1e-3, "1 ms"],
  [1, "1 s"],
  [3600, "1 hour"],
  [3.15e7, "1 year"],
];

/**
 * @param {HTMLElement} figure
 * @param {import("../lib/settings.js").Settings} settings
 * @returns {(rows: Row[]) => void} lays measured rows over the estimate
 */
export function mountCost(figure, settings) {
  const chart = new Chart(one(figure, ".chart"));
  /** @type {Estimate | undefined} */
  let estimate;
  /** @type {Row[]} */
  let measured = [];

  follow(
    figure,
    settings,
    "cost",
    (/** @type {Estimate} */ reply) => {
      estimate = reply;
      const { dim, dense, diagonal, ratio, dense_seconds, diagonal_seconds } = reply.chosen;
      show(figure, {
        example: EXAMPLES[dim] ?? `A row of ${count(dim)} numbers.`,
        dense: count(dense),
        diagonal: count(diagonal),
        ratio: count(ratio),
        "dense-time": `about ${duration(dense_seconds)}`,
        "diagonal-time": `about ${duration(diagonal_seconds)}`,
        rate: powerOfTen(Math.log10(reply.operations_a_second)),
      });
      draw(chart, reply, measured);
    },
    ["measured"],
  );
  return (rows) => {
    measured = rows;
    if (estimate) draw(chart, estimate, measured);
  };
}

/** @param {Chart} chart @param {Estimate} estimate @param {Row[]} measured */
function draw(chart, { chosen, ends, operations_a_second: rate }, measured) {
  // Measured curves get a closer view, for as long as the chosen dimension fits in it.
  const close = measured.length > 0 && chosen.dim <= CLOSE_DIM;
  const most = close ? CLOSE_DIM : ends[1].dim;
  /** @type {import("../lib/chart.js").Frame} */
  const frame = {
    x: { range: [1, 1.4 * most], log: true, label: "dimension D" },
    y: { range: [1, 4 * most ** 3], log: true, label: "operations" },
    height: 380,
    margin: { left: 52, right: 48 },
  };
  chart.draw(frame, () => {
    const line = (/** @type {"dense" | "diagonal"} */ key) =>
      ends.map((end) => /** @type {Point} */ ([end.dim, end[key]]));
    const [dense, diagonal] = [line("dense"), line("diagonal")];
    chart.region([[...dense, diagonal[1]]], "plain faint");
    chart.line(dense, "cov broad estimate");
    chart.line(diagonal, "mean broad estimate");
    chart.label([most, most ** 3], "D³", "cov end", [-34, 8]);
    chart.label([most, most], "D", "mean end", [-24, 24]);
    for (const [seconds, name] of TIMES.filter(([seconds]) => seconds * rate < frame.y.range[1]))
      chart.label([frame.x.range[1], seconds * rate], name, "tick", [6, 4]);

    /** @type {Point[]} */
    const gap = [chosen.dense, chosen.diagonal].map((operations) => [chosen.dim, operations]);
    chart.line(gap, "draw thin gap");
    chart.dots([gap[0]], "cov large");
    chart.dots([gap[1]], "mean large");
    drawSeries(chart, measured, (row) => row.seconds_per_sweep * rate);
    const late = chosen.dim > most ** 0.7;
    chart.label([chosen.dim, chosen.ratio], `× ${count(chosen.ratio)}`, late ? "end" : "", [
      late ? -8 : 8,
      4,
    ]);
  });
}
