// Read marks back off a chart, as a person would: by their places among its grid lines.

/** @typedef {import("@playwright/test").Locator} Locator */
/** @typedef {[number, number]} Point */

/** @param {Locator} chart @param {"x" | "y"} axis @param {boolean} log */
async function ruler(chart, axis, log) {
  const [[from, low], [to, high]] = await chart
    .locator(`.grid.${axis}`)
    .evaluateAll(
      (lines, axis) =>
        [lines[0], lines[lines.length - 1]].map((line) =>
          [`${axis}1`, "data-value"].map((name) => Number(line.getAttribute(name))),
        ),
      axis,
    );
  return (/** @type {number} */ pixel) => {
    const share = (pixel - from) / (to - from);
    return log ? low * (high / low) ** share : low + share * (high - low);
  };
}

/** A path's points in pixels, by subpath. @param {Locator} mark @returns {Promise<Point[][]>} */
export async function subpaths(mark) {
  const pieces = ((await mark.getAttribute("d")) ?? "").split("M").slice(1);
  return pieces.map((piece) =>
    [...piece.matchAll(/(?:^|L)(-?[\d.]+),(-?[\d.]+)/g)].map(([, x, y]) => [Number(x), Number(y)]),
  );
}

/** @param {Locator} chart @param {string} mark @param {string} [logAxes] such as "xy" @returns {Promise<Point[]>} */
export async function points(chart, mark, logAxes = "") {
  const [x, y] = [
    await ruler(chart, "x", logAxes.includes("x")),
    await ruler(chart, "y", logAxes.includes("y")),
  ];
  return (await subpaths(chart.locator(mark).first())).flat().map((pixel) => [x(pixel[0]), y(pixel[1])]);
}

/** The conditional's ellipse, with the long axis's angle from 0 to 180 degrees. @param {Locator} chart */
export async function ellipse(chart) {
  const [x, y] = [await ruler(chart, "x", false), await ruler(chart, "y", false)];
  const [cx, cy, rx, ry, turn] = await chart
    .locator("ellipse.cond")
    .evaluate((/** @type {SVGEllipseElement} */ { cx, cy, rx, ry, transform }) => [
      ...[cx, cy, rx, ry].map((length) => length.baseVal.value),
      transform.baseVal.getItem(0).angle,
    ]);
  return { x: x(cx), y: y(cy), long: x(rx) - x(0), short: x(ry) - x(0), angle: (180 - turn) % 180 };
}

/** A curve's height at the point nearest `x`. @param {Point[]} curve @param {number} x */
export function heightAt(curve, x) {
  return curve.reduce((best, point) => (Math.abs(point[0] - x) < Math.abs(best[0] - x) ? point : best))[1];
}

/** @param {number} x @param {number} mean @param {number} precision */
export function normal(x, mean, precision) {
  return Math.sqrt(precision / (2 * Math.PI)) * Math.exp(-0.5 * precision * (x - mean) ** 2);
}

/** @param {number[]} values */
export const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
