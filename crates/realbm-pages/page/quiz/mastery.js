// The mastery figure of each topic and of the whole lesson.

import { barRow } from "../lib/bars.js";
import { html, one, show } from "../lib/dom.js";
import { percent } from "../lib/format.js";

/** @typedef {{topic: string, title: string, mastery: number, answered: number, questions: number, weak: boolean}} Topic */
/** @typedef {{module: number, topics: Topic[], trouble: string | null}} Mastery */

/** @param {HTMLElement} panel @param {Mastery} mastery */
export function showMastery(panel, { module, topics, trouble }) {
  show(one(document, "main"), { module: percent(module), trouble: trouble ?? "", imported: "" });
  const rows = topics.map(({ title, mastery, answered, questions, weak }) => {
    const detail = html("small", {}, `${answered} of ${questions} tried`);
    if (weak) detail.append(html("span", { class: "bad" }, " · needs practice"));
    return barRow(html("span", {}, title, detail), mastery, percent(mastery), "");
  });
  one(panel, ".bars").replaceChildren(...rows);
  const select = one(panel, "select", HTMLSelectElement);
  if (select.length === 1) select.append(...topics.map(({ topic, title }) => new Option(title, topic)));
}
