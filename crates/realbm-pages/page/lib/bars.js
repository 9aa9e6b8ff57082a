// Rows of a label, a bar and a figure.

import { html } from "./dom.js";

/**
 * @param {Node | string} label
 * @param {number} share of the bar's full length
 * @param {string} figure
 * @param {string} classes
 */
export function barRow(label, share, figure, classes) {
  const bar = html("i");
  bar.style.width = `${100 * share}%`;
  const cells = [html("span", {}, label), html("span", { class: "track" }, bar), html("b", {}, figure)];
  return html("li", { class: classes }, ...cells);
}
