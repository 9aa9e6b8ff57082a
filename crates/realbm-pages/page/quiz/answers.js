// The place to answer in, for each sort of question.

import { mountCost } from "../cost/figure.js";
import { mountCovariance } from "../covariance/figure.js";
import { mountTails } from "../covariance/tails.js";
import { mountGrbm } from "../grbm/figure.js";
import { html, one } from "../lib/dom.js";
import { Settings } from "../lib/settings.js";
import { mountSpikeSlab } from "../spike-slab/figure.js";

/**
 * @typedef {{question: string, seed: number, topic: string, prompt: string} & (
 *   | {sort: "choice", options: string[]}
 *   | {sort: "number"}
 *   | {sort: "task", figure: string, start: import("../lib/settings.js").Values}
 * )} Question
 */
/**
 * @typedef {object} Answer
 * @property {string} title of its sort
 * @property {() => object} read
 * @property {(rightOption: number | null) => void} settle is called once the answer is marked
 */

/** @type {Record<string, (figure: HTMLElement, settings: Settings) => unknown>} */
const FIGURES = {
  grbm: mountGrbm,
  covariance: mountCovariance,
  tails: mountTails,
  "spike-slab": mountSpikeSlab,
  cost: mountCost,
};

/** @param {HTMLElement} place @param {Question} question @returns {Answer} */
export function mountAnswer(place, question) {
  if (question.sort === "choice") return choice(place, question.options);
  if (question.sort === "number") return number(place);
  const template = one(document, `template[data-figure="${question.figure}"]`, HTMLTemplateElement);
  place.replaceChildren(document.importNode(template.content, true));
  const settings = new Settings(place, question.start);
  FIGURES[question.figure](one(place, "figure"), settings);
  return { title: "make the picture do this", read: () => ({ task: settings.values }), settle() {} };
}

/** @param {HTMLElement} place @param {string[]} options as HTML, from the lesson @returns {Answer} */
function choice(place, options) {
  const inputs = options.map(() => html("input", { type: "radio", name: "option", required: "" }));
  const labels = options.map((option, index) => {
    const text = html("span");
    text.innerHTML = option;
    return html("label", { class: "option" }, inputs[index], text);
  });
  place.replaceChildren(html("div", { role: "radiogroup", "aria-labelledby": "prompt" }, ...labels));
  return {
    title: "choose one",
    read: () => ({ choice: inputs.findIndex((input) => input.checked) }),
    settle(rightOption) {
      for (const [index, input] of inputs.entries()) {
        input.disabled = true;
        if (index === rightOption) labels[index].append(html("b", { class: "right" }, "✓ right"));
        else if (input.checked) labels[index].append(html("b", { class: "bad" }, "✗ yours"));
      }
    },
  };
}

/** @param {HTMLElement} place @returns {Answer} */
function number(place) {
  const input = html("input", { type: "text", autocomplete: "off", required: "" });
  const hint = html(
    "span",
    { class: "note" },
    "A decimal, a fraction or a percentage, right to 2% or to two decimal places.",
  );
  place.replaceChildren(html("label", { class: "typed" }, "Your answer", input, hint));
  return {
    title: "work it out",
    read: () => ({ number: input.value }),
    settle() {
      input.readOnly = true;
    },
  };
}
