// Draws of the slabs, and the centres that they give the visible units.

import { Chart, zip } from "../lib/chart.js";
import { one, onPress } from "../lib/dom.js";
import { PLANE } from "../lib/plane.js";

/**
 * @param {HTMLElement} figure
 * @param {import("../lib/settings.js").Settings} settings
 * @returns {(picture: import("./figure.js").Picture) => void}
 */
export function mountSlabs(figure, settings) {
  const strips = [1, 2].map((unit) => new Chart(one(figure, `.slab-${unit}`)));
  const plane = new Chart(one(figure, ".centres"));
  onPress(figure, "redraw", () => settings.set({ seed: settings.number("seed") + 1 }));

  return ({ slabs: { s, densities, draws, centres } }) => {
    for (const [unit, strip] of strips.entries()) {
      const off = settings.values[`h${unit + 1}`] ? "" : "off";
      /** @type {import("../lib/chart.js").Frame} */
      const frame = {
        x: { range: [-6, 6], label: `s${"₁₂"[unit]}${off && " (spike off)"}` },
        y: { range: [-0.3, 0.85], ticks: [0, 0.5].map((value) => [value, String(value)]) },
        height: 84,
        margin: { left: 26 },
      };
      strip.draw(frame, () => {
        strip.line(zip(s, densities[unit]), `mean ${off}`);
        // Heights under the curve only keep the dots apart.
        strip.dots(
          draws.map((draw, index) => [draw[unit], -0.07 - 0.04 * (index % 5)]),
          `draw ${off}`,
        );
      });
    }
    plane.draw(PLANE, () => plane.dots(centres, "draw"));
  };
}
