// Numbers as they are shown.

/** @param {number} value @param {number} [decimals] */
export function fixed(value, decimals = 2) {
  return value
    .toFixed(decimals)
    .replace(/^-(?=[0.]*$)/, "")
    .replace("-", "−");
}

/** @param {number} share @param {number} [decimals] */
export function percent(share, decimals = 0) {
  const least = 10 ** -decimals;
  return share > 0 && 100 * share < least / 2
    ? `<${least.toFixed(decimals)}%`
    : `${fixed(100 * share, decimals)}%`;
}

/** @param {number} exponent */
export function powerOfTen(exponent) {
  if (exponent === 0 || exponent === 1) return String(10 ** exponent);
  return `10${[...String(exponent)].map((digit) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[Number(digit)] ?? "⁻").join("")}`;
}

/** In full up to ten million, then as a power of ten. @param {number} value */
export function count(value) {
  if (value < 1e7) return Math.round(value).toLocaleString("en");
  const [digits, exponent] = value.toExponential(1).split("e");
  return `${digits} × ${powerOfTen(Number(exponent))}`;
}

/** @param {number} value */
export function twoFigures(value) {
  return value.toLocaleString("en", { maximumSignificantDigits: 2 });
}

/** @type {[number, string][]} */
const SPANS = [
  [1e-9, "ns"],
  [1e-6, "µs"],
  [1e-3, "ms"],
  [1, "s"],
  [60, "min"],
  [3600, "h"],
  [86400, "days"],
  [3.15e7, "years"],
];

/** @param {number} seconds */
export function duration(seconds) {
  const [size, unit] = SPANS.findLast(([size]) => seconds >= size) ?? SPANS[0];
  return `${twoFigures(seconds / size)} ${unit}`;
}

/** The two binary units of a state, as "(1, 0)". @param {number} index */
export function state(index) {
  return `(${index & 1}, ${index >> 1})`;
}
