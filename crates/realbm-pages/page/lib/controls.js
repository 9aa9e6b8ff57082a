// The controls. A page declares each as a tag with a setting's `name`, and this builds native inputs in it.

import { all, html, one } from "./dom.js";
import { count, fixed } from "./format.js";

/** @typedef {number | boolean | string} Value */
/** @typedef {(value: Value) => void} Change */
/**
 * @typedef {object} Control
 * @property {Value} initial
 * @property {(text: string) => Value | undefined} read a value from an address, if it is allowed
 * @property {string} allowed
 * @property {(value: Value) => void} show
 */

let made = 0;

/** @param {HTMLElement} tag @param {string} name */
const attribute = (tag, name) => tag.getAttribute(name) ?? "";

/**
 * With `stops`, the slider moves among those numbers; otherwise from `min` to `max` by `step`.
 * @param {HTMLElement} tag @param {Change} change @returns {Control}
 */
function slider(tag, change) {
  const stops = tag.getAttribute("stops")?.split(" ").map(Number);
  const [min, max, step] = stops
    ? [0, stops.length - 1, 1]
    : ["min", "max", "step"].map((name) => Number(attribute(tag, name)));
  const [least, most] = stops ? [stops[min], stops[max]] : [min, max];
  const decimals = attribute(tag, "step").split(".")[1]?.length ?? 0;
  const input = html("input", { type: "range", min, max, step, id: `control-${made++}` });
  const shown = html("span", { class: "value", "aria-hidden": "true" });
  tag.append(html("label", { for: input.id }, ...tag.childNodes), shown, input);
  input.addEventListener("input", () => change(stops?.[input.valueAsNumber] ?? input.valueAsNumber));
  return {
    initial: Number(attribute(tag, "value")),
    allowed: `a ${decimals ? "" : "whole "}number from ${least} to ${most}`,
    read(text) {
      const value = Number.parseFloat(text) === Number(text) ? Number(text) : Number.NaN;
      return value >= least && value <= most && (decimals || Number.isInteger(value)) ? value : undefined;
    },
    show(value) {
      const number = Number(value);
      input.valueAsNumber = stops?.findIndex((stop) => stop >= number) ?? number;
      shown.textContent = (stops ? count(number) : fixed(number, decimals)) + attribute(tag, "unit");
      input.setAttribute("aria-valuetext", shown.textContent);
      tag.style.setProperty("--filled", `${(100 * (input.valueAsNumber - min)) / (max - min)}%`);
    },
  };
}

/** @param {HTMLElement} tag @param {Change} change @returns {Control} */
function toggle(tag, change) {
  const input = html("input", { type: "checkbox", role: "switch" });
  tag.append(html("label", {}, html("span", {}, ...tag.childNodes), input));
  input.addEventListener("change", () => change(input.checked));
  return {
    initial: tag.hasAttribute("checked"),
    allowed: "true or false",
    read: (text) => (text === "true" || text === "false" ? text === "true" : undefined),
    show(value) {
      input.checked = value === true;
    },
  };
}

/** @param {HTMLElement} tag @param {Change} change @returns {Control} */
function choice(tag, change) {
  const name = `control-${made++}`;
  tag.setAttribute("role", "radiogroup");
  const inputs = all(tag, "[data-value]").map((option) => {
    const input = html("input", { type: "radio", name, value: attribute(option, "data-value") });
    input.addEventListener("change", () => change(input.value));
    tag.append(html("label", {}, input, option));
    return input;
  });
  return {
    initial: inputs[0].value,
    allowed: `one of ${inputs.map((input) => input.value).join(", ")}`,
    read: (text) => inputs.find((input) => input.value === text)?.value,
    show(value) {
      for (const input of inputs) input.checked = input.value === value;
    },
  };
}

/** Any text, typed into the textarea inside if there is one. @param {HTMLElement} tag @param {Change} change @returns {Control} */
function text(tag, change) {
  const area = tag.childElementCount > 0 ? one(tag, "textarea", HTMLTextAreaElement) : undefined;
  area?.addEventListener("input", () => change(area.value));
  return {
    initial: "",
    allowed: "text",
    read: (text) => text,
    show(value) {
      if (area && area.value !== value) area.value = String(value);
    },
  };
}

/** A whole number that the page changes itself, such as a seed. @param {HTMLElement} tag @returns {Control} */
function counter(tag) {
  const most = Number(tag.getAttribute("max") ?? 1e9);
  return {
    initial: Number(attribute(tag, "value")),
    allowed: `a whole number from 0 to ${most}`,
    read: (text) => (/^\d+$/.test(text) && Number(text) <= most ? Number(text) : undefined),
    show() {},
  };
}

/** @type {Record<string, (tag: HTMLElement, change: Change) => Control>} */
export const BUILDERS = {
  "lesson-slider": slider,
  "lesson-switch": toggle,
  "lesson-choice": choice,
  "lesson-text": text,
  "lesson-counter": counter,
};
