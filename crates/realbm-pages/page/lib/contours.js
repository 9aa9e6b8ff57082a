// Marching squares: the outlines of a grid's values at a level.

/** @typedef {import("./chart.js").Point} Point */
/** @typedef {{x: Point, y: Point}} Window */
/** @typedef {{window: Window, side: number, values: number[], levels: number[], shares: number[], inside: number}} Grid */

/** A cell's corners, anticlockwise. */
const CORNERS = [
  [0, 0],
  [1, 0],
  [1, 1],
  [0, 1],
];

/** Closed loops around the nodes at or above `level`. @param {Grid} grid @param {number} level */
export function contours({ window, side, values }, level) {
  // A border of low nodes, outside the window, closes every loop.
  const at = (/** @type {number} */ column, /** @type {number} */ row) =>
    column < 0 || row < 0 || column >= side || row >= side ? level - 1 : values[row * side + column];
  const place = (/** @type {Point} */ [low, high], /** @type {number} */ index) =>
    low + ((high - low) * index) / (side - 1);

  /** From the edge where an outline enters a cell: that point, and the edge where it leaves. */
  const links = /** @type {Map<number, {point: Point, next: number}>} */ (new Map());
  for (let row = -1; row < side; row++) {
    for (let column = -1; column < side; column++) {
      const heights = CORNERS.map(([right, up]) => at(column + right, row + up) - level);
      const inside = (/** @type {number} */ corner) => heights[corner % 4] >= 0;
      // An edge is named by twice its midpoint, which the two cells that share it agree on.
      const name = (/** @type {number} */ edge) => {
        const [from, to] = [CORNERS[edge % 4], CORNERS[(edge + 1) % 4]];
        return (2 * row + from[1] + to[1]) * 4 * side + 2 * column + from[0] + to[0];
      };
      for (let edge = 0; edge < 4; edge++) {
        if (inside(edge) || !inside(edge + 1)) continue;
        let exit = edge + 1;
        while (inside(exit + 1)) exit++;
        const [from, to] = [CORNERS[edge], CORNERS[(edge + 1) % 4]];
        const share = heights[edge] / (heights[edge] - heights[(edge + 1) % 4]);
        const [right, up] = [0, 1].map((axis) => from[axis] + share * (to[axis] - from[axis]));
        links.set(name(edge), {
          point: [place(window.x, column + right), place(window.y, row + up)],
          next: name(exit),
        });
      }
    }
  }

  const loops = [];
  for (const start of links.keys()) {
    const loop = [];
    for (let edge = start, link = links.get(edge); link; edge = link.next, link = links.get(edge)) {
      loop.push(link.point);
      links.delete(edge);
    }
    loops.push(loop);
  }
  return loops;
}
