// The buttons in the text that set a few controls, and the way back from each.

import { all, html } from "./dom.js";

/** @typedef {import("./settings.js").Values} Values */

/**
 * `data-try` names the settings to change, and the others stay. Left empty, it means the initial values.
 * @param {HTMLElement} root
 * @param {import("./settings.js").Settings} settings
 */
export function mountExamples(root, settings) {
  /** For each example that was tried, the values that it replaced. @type {Values[]} */
  const replaced = [];
  const undo = html("button", { type: "button" }, "Undo");
  const row = html("li", {}, undo, " Put back what the last button changed.");
  /** @type {HTMLElement | undefined} */
  let latest;
  undo.addEventListener("click", () => {
    settings.set(replaced.pop() ?? {});
    if (replaced.length) return;
    latest?.focus();
    row.remove();
  });
  for (const button of all(root, "[data-try]")) {
    button.addEventListener("click", () => {
      const wanted = button.dataset.try ? settings.parse(button.dataset.try).values : settings.initial;
      const changed = Object.keys(wanted).filter((name) => wanted[name] !== settings.values[name]);
      if (changed.length) {
        replaced.push(Object.fromEntries(changed.map((name) => [name, settings.values[name]])));
        button.closest("ul")?.append(row);
        latest = button;
      }
      settings.set(wanted);
      button.closest("section")?.querySelector("figure .chart")?.scrollIntoView({ block: "nearest" });
    });
  }
}
