// The button that runs the measurement, one dimension a request, and the results under it.

import { attempt, call } from "../lib/api.js";
import { Chart } from "../lib/chart.js";
import { all, html, one, onPress, show } from "../lib/dom.js";
import { count, duration } from "../lib/format.js";
import { drawSeries, readRows, SAMPLERS, writeRows } from "./series.js";

/** @typedef {import("./series.js").Row} Row */

const FROM_ADDRESS = "These measured curves came with the address, and may be from another machine.";

/**
 * The rows are a setting, so that a reload and a link keep them.
 * @param {HTMLElement} panel
 * @param {HTMLElement} results
 * @param {import("../lib/settings.js").Settings} settings
 * @param {(rows: Row[]) => void} overlay
 */
export function mountMeasurement(panel, results, settings, overlay) {
  const chart = new Chart(one(results, ".chart"));
  const legends = all(document, "main .chart").map((host) => {
    const legend = html("ul", { class: "legend" });
    host.before(legend);
    return legend;
  });
  /** @type {AbortController | undefined} */
  let running;

  let drawn = "";
  const draw = () => {
    if (settings.values.measured === drawn) return;
    drawn = String(settings.values.measured);
    const rows = readRows(drawn);
    results.hidden = rows.length === 0;
    const named = rows.length ? SAMPLERS : [];
    for (const legend of legends)
      legend.replaceChildren(...named.map(({ name, classes }) => html("li", { class: classes }, name)));
    overlay(rows);
    if (rows.length) drawEfficiency(chart, rows);
    fillTable(results, rows);
    if (!running) show(panel, { status: rows.length ? FROM_ADDRESS : "" });
  };
  settings.onChange(draw);
  draw();

  /** @param {AbortSignal} signal */
  const measure = async (signal) => {
    /** @type {import("./figure.js").Estimate} */
    const { measurable_dims: dims } = await call("cost", {}, { signal });
    /** @type {Row[]} */
    const rows = [];
    for (const [index, dim] of dims.entries()) {
      show(panel, { status: `Measuring D = ${count(dim)} (${index + 1} of ${dims.length})…` });
      rows.push(.../** @type {Row[]} */ (await call("cost/measure", { dim }, { signal })));
      settings.set({ measured: writeRows(rows) });
    }
  };

  const button = onPress(panel, "measure", async () => {
    if (running) return running.abort();
    running = new AbortController();
    const { signal } = running;
    button.textContent = "Stop";
    const finished = await attempt(panel, () => measure(signal));
    show(panel, {
      status: finished ? "Done. Read the measured curves on the time scale, at the right." : "Stopped.",
    });
    button.textContent = "Measure again";
    running = undefined;
  });
  addEventListener("pagehide", () => running?.abort());
}

/** @param {Chart} chart @param {Row[]} rows */
function drawEfficiency(chart, rows) {
  const dims = [...new Set(rows.map((row) => row.dim))];
  const rates = rows.map((row) => row.effective_samples_per_second).filter((rate) => rate > 0);
  /** @type {import("../lib/chart.js").Frame} */
  const frame = {
    x: {
      range: [dims[0] / 1.2, dims[dims.length - 1] * 1.2],
      log: true,
      label: "dimension D",
      ticks: dims.map((dim) => [dim, String(dim)]),
    },
    y: {
      range: [Math.min(...rates, 100) / 2, 2 * Math.max(...rates, 100)],
      log: true,
      label: "effective samples a second",
    },
    height: 260,
    margin: { left: 52 },
  };
  chart.draw(frame, () => drawSeries(chart, rows, (row) => row.effective_samples_per_second));
}

/** @param {HTMLElement} results @param {Row[]} rows */
function fillTable(results, rows) {
  const names = ["D", ...SAMPLERS.map(({ name }) => name)];
  one(results, "thead").replaceChildren(
    html("tr", {}, ...names.map((name) => html("th", { scope: "col" }, name))),
  );
  const lines = [...new Set(rows.map((row) => row.dim))].map((dim) => {
    const cells = SAMPLERS.map(({ key }) => {
      const row = rows.find((row) => row.dim === dim && row.sampler === key);
      return html("td", {}, row ? duration(row.seconds_per_sweep) : "–");
    });
    return html("tr", {}, html("th", { scope: "row" }, count(dim)), ...cells);
  });
  one(results, "tbody").replaceChildren(...lines);
}
