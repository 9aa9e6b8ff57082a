// An SVG chart that is drawn again, at true size, whenever its data or its width changes.

import { svg } from "./dom.js";
import { Scale } from "./scale.js";

/** @typedef {[number, number]} Point */
/** @typedef {import("./scale.js").Axis} Axis */
/**
 * @typedef {object} Frame
 * @property {Axis} x
 * @property {Axis} y
 * @property {number} [height] of the plotted area in pixels; without it that area is square
 * @property {Partial<typeof MARGIN>} [margin]
 */

const MARGIN = { top: 10, right: 12, bottom: 38, left: 46 };
let made = 0;

/** @param {number[]} xs @param {number[]} ys @returns {Point[]} */
export const zip = (xs, ys) => xs.map((x, index) => [x, ys[index]]);

export class Chart {
  x = new Scale({ range: [0, 1] }, 0, 1);
  y = this.x;
  #picture = svg("svg", { "aria-hidden": "true" });
  #marks = svg("g");
  #clip = `clip-${made++}`;
  #redraw = () => {};

  /** @param {HTMLElement} host */
  constructor(host) {
    this.host = host;
    host.setAttribute("role", "img");
    host.prepend(this.#picture);
    let width = host.clientWidth;
    new ResizeObserver(() => {
      if (host.clientWidth !== width) requestAnimationFrame(() => this.#redraw());
      width = host.clientWidth;
    }).observe(host);
  }

  /** Clear the chart, draw its axes, and let `paint` add the marks. @param {Frame} frame @param {() => void} paint */
  draw(frame, paint) {
    this.#redraw = () => {
      if (this.host.clientWidth === 0) return;
      this.#layOut(frame);
      paint();
    };
    this.#redraw();
  }

  /** @param {Frame} frame */
  #layOut(frame) {
    const { top, right, bottom, left } = { ...MARGIN, ...frame.margin };
    const width = this.host.clientWidth - left - right;
    const height = frame.height ?? width;
    this.x = new Scale(frame.x, left, left + width);
    this.y = new Scale(frame.y, top + height, top);
    const area = { x: left, y: top, width, height };
    this.#marks = svg("g", { "clip-path": `url(#${this.#clip})` });
    this.#picture.setAttribute("viewBox", `0 0 ${left + width + right} ${top + height + bottom}`);
    this.#picture.replaceChildren(
      svg("clipPath", { id: this.#clip }, svg("rect", area)),
      svg("rect", { ...area, class: "area" }),
      ...this.#axes(bottom),
      this.#marks,
    );
  }

  /** @param {number} bottom */
  #axes(bottom) {
    const { x, y } = this;
    const across = x.ticks(46).flatMap(([value, label]) => {
      const at = x.pixel(value);
      return [
        svg("line", { class: "grid x", "data-value": value, x1: at, x2: at, y1: y.from, y2: y.to }),
        svg("text", { class: "tick", x: at, y: y.from + 15, "text-anchor": "middle" }, label),
      ];
    });
    const up = y.ticks(34).flatMap(([value, label]) => {
      const at = y.pixel(value);
      return [
        svg("line", { class: "grid y", "data-value": value, x1: x.from, x2: x.to, y1: at, y2: at }),
        svg("text", { class: "tick", x: x.from - 6, y: at + 4, "text-anchor": "end" }, label),
      ];
    });
    const title = { class: "axis-title", "text-anchor": "middle" };
    return [
      ...across,
      ...up,
      svg("text", { ...title, x: (x.from + x.to) / 2, y: y.from + bottom - 5 }, x.axis.label ?? ""),
      svg(
        "text",
        { ...title, transform: `translate(11 ${(y.from + y.to) / 2}) rotate(-90)` },
        y.axis.label ?? "",
      ),
    ];
  }

  /** @param {Point} point @returns {Point} */
  pixels([x, y]) {
    // Browsers mis-draw coordinates that are very far outside the picture.
    const near = (/** @type {number} */ pixel) =>
      Math.round(100 * Math.max(-1e5, Math.min(1e5, pixel))) / 100;
    return [near(this.x.pixel(x)), near(this.y.pixel(y))];
  }

  /** The data's coordinates under the pointer. @param {PointerEvent} event @returns {Point} */
  pointAt(event) {
    const { left, top } = this.#picture.getBoundingClientRect();
    return [this.x.value(event.clientX - left), this.y.value(event.clientY - top)];
  }

  /** @param {SVGElement} mark */
  add(mark) {
    this.#marks.append(mark);
  }

  /** @param {Point[]} points @param {string} classes */
  line(points, classes) {
    if (points.length) this.add(svg("path", { class: `line ${classes}`, d: this.#through(points) }));
  }

  /** The region between a curve and the level `base`. @param {Point[]} points @param {string} classes */
  fill(points, classes, base = 0) {
    const d = this.#through([[points[0][0], base], ...points, [points[points.length - 1][0], base]]);
    this.add(svg("path", { class: `fill ${classes}`, d }));
  }

  /** Closed outlines, filled as one shape. @param {Point[][]} loops @param {string} classes */
  region(loops, classes) {
    this.add(
      svg("path", { class: `fill ${classes}`, d: loops.map((loop) => `${this.#through(loop)}Z`).join("") }),
    );
  }

  /** @param {Point[]} points @param {string} classes */
  dots(points, classes) {
    const d = points.map((point) => `M${this.pixels(point)}h0`).join("");
    this.add(svg("path", { class: `dots ${classes}`, d }));
  }

  /** @param {Point[]} points @param {string} classes */
  crosses(points, classes) {
    const d = points.map((point) => `M${this.pixels(point)}m-4,-4l8,8m0,-8l-8,8`).join("");
    this.add(svg("path", { class: `line ${classes}`, d }));
  }

  /** @param {Point} point @param {string} text @param {string} classes @param {Point} [shift] in pixels */
  label(point, text, classes, [dx, dy] = [0, 0]) {
    const [x, y] = this.pixels(point);
    this.#picture.append(svg("text", { class: `label ${classes}`, x: x + dx, y: y + dy }, text));
  }

  /** @param {Point[]} points */
  #through(points) {
    return `M${points.map((point) => this.pixels(point)).join("L")}`;
  }
}
