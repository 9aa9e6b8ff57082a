// Marks for pictures of two visible units: densities, ellipses and arrows that can be dragged.

import { contours } from "./contours.js";
import { html, svg } from "./dom.js";
import { fixed, percent } from "./format.js";

/** @typedef {import("./chart.js").Chart} Chart */
/** @typedef {import("./chart.js").Point} Point */
/** @typedef {import("./settings.js").Settings} Settings */
/** @typedef {{centre: Point, long: number, short: number, angle: number}} Ellipse */

/** @type {import("./chart.js").Frame} */
export const PLANE = {
  x: { range: [-4, 4], label: "x₁" },
  y: { range: [-4, 4], label: "x₂" },
  margin: { left: 38 },
};

/** @param {Chart} chart @param {import("./contours.js").Grid} grid */
export function drawDensity(chart, grid) {
  for (const level of grid.levels) chart.region(contours(grid, level), "marg band");
}

/** What the shades of `drawDensity` hold. @param {import("./contours.js").Grid | null} grid */
export function describeShades(grid) {
  if (!grid) return "";
  const shares = new Intl.ListFormat("en-GB").format(grid.shares.toReversed().map((share) => percent(share)));
  const beyond = grid.inside < 0.99 ? ` About ${percent(1 - grid.inside)} lies outside the picture.` : "";
  return `Within the picture, the shades hold ${shares} of the probability.${beyond}`;
}

/** On a chart whose axes have one scale. @param {Chart} chart @param {Ellipse} ellipse @param {string} classes */
export function drawEllipse(chart, { centre, long, short, angle }, classes) {
  const [cx, cy] = chart.pixels(centre);
  const unit = chart.x.pixel(1) - chart.x.pixel(0);
  const [rx, ry] = [long, short].map((axis) => Math.min(axis * unit, 1e4));
  chart.add(
    svg("ellipse", { class: `line ${classes}`, cx, cy, rx, ry, transform: `rotate(${-angle} ${cx} ${cy})` }),
  );
}

/** @param {Ellipse | null} ellipse */
export function describeEllipse(ellipse) {
  if (!ellipse) return { centre: "none", deviations: "none" };
  return {
    centre: `(${ellipse.centre.map((entry) => fixed(entry)).join(", ")})`,
    deviations: `${fixed(ellipse.long)} and ${fixed(ellipse.short)}`,
  };
}

/** An arrow from the origin, whose tip sets `<name>_angle` and `<name>_length`. The sliders do the same by keyboard. */
export class Arrow {
  #chart;
  #settings;
  #name;
  #meaning;
  #tip;

  /** @param {Chart} chart @param {Settings} settings @param {string} name @param {string} meaning its colour's class */
  constructor(chart, settings, name, meaning) {
    this.#chart = chart;
    this.#settings = settings;
    this.#name = name;
    this.#meaning = meaning;
    this.#tip = html(
      "div",
      { class: `handle ${meaning}`, "data-arrow": name },
      name[0],
      html("sub", {}, name[1]),
    );
    chart.host.append(this.#tip);
    const longest = Number(document.querySelector(`lesson-slider[name=${name}_length]`)?.getAttribute("max"));
    this.#tip.addEventListener("pointerdown", (event) => {
      event.preventDefault();
      this.#tip.setPointerCapture(event.pointerId);
    });
    this.#tip.addEventListener("pointermove", (event) => {
      if (!this.#tip.hasPointerCapture(event.pointerId)) return;
      const [x, y] = chart.pointAt(event);
      settings.set({
        [`${name}_angle`]: Math.round((Math.atan2(y, x) * 180) / Math.PI),
        [`${name}_length`]: Math.min(Math.round(100 * Math.hypot(x, y)) / 100, longest),
      });
    });
  }

  /** @param {boolean} on whether its unit is active */
  draw(on) {
    const angle = (this.#settings.number(`${this.#name}_angle`) * Math.PI) / 180;
    const length = this.#settings.number(`${this.#name}_length`);
    /** @type {Point} */
    const tip = [length * Math.cos(angle), length * Math.sin(angle)];
    this.#chart.line([[0, 0], tip], `${this.#meaning} ${on ? "" : "off"}`);
    const [x, y] = this.#chart.pixels(tip);
    this.#tip.style.translate = `${x}px ${y}px`;
    this.#tip.classList.toggle("off", !on);
  }
}
