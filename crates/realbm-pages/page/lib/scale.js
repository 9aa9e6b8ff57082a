// From an axis's values to pixels, and where its ticks go.

import { powerOfTen } from "./format.js";

/**
 * @typedef {object} Axis
 * @property {[number, number]} range
 * @property {boolean} [log]
 * @property {string} [label]
 * @property {[number, string][]} [ticks] values and their labels, in place of round numbers
 */

export class Scale {
  /** @param {Axis} axis @param {number} from the pixel of the range's start @param {number} to of its end */
  constructor(axis, from, to) {
    this.axis = axis;
    this.from = from;
    this.to = to;
  }

  /** @param {number} value */
  pixel(value) {
    const { range, log } = this.axis;
    const [low, high, at] = [...range, value].map((value) =>
      log ? Math.log10(Math.max(value, 1e-300)) : value,
    );
    return this.from + ((at - low) / (high - low)) * (this.to - this.from);
  }

  /** On a linear axis. @param {number} pixel */
  value(pixel) {
    const [low, high] = this.axis.range;
    return low + ((pixel - this.from) / (this.to - this.from)) * (high - low);
  }

  /** @param {number} spacing the fewest pixels between two ticks @returns {[number, string][]} */
  ticks(spacing) {
    const { range, log, ticks } = this.axis;
    if (ticks) return ticks;
    const [low, high] = log ? range.map(Math.log10) : range;
    const least = ((high - low) * spacing) / Math.abs(this.to - this.from);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = log ? Math.ceil(least) : power * ([1, 2, 5].find((digit) => digit * power >= least) ?? 10);
    const first = Math.ceil(low / step - 1e-9);
    const length = Math.floor(high / step + 1e-9) - first + 1;
    return Array.from({ length: Math.min(length, 50) }, (_, index) => {
      const value = Number(((first + index) * step).toPrecision(14));
      return log ? [10 ** value, powerOfTen(value)] : [value, label(value)];
    });
  }
}

/** @param {number} value */
function label(value) {
  const extreme = value !== 0 && (Math.abs(value) >= 1e5 || Math.abs(value) < 1e-3);
  const [plain, short] = [String(value), value.toExponential().replace("+", "")];
  return (extreme && short.length < plain.length ? short : plain).replaceAll("-", "−");
}
