// Ask, mark, explain, and ask again.

import { attempt, call } from "../lib/api.js";
import { html, one, onPress, show } from "../lib/dom.js";
import { mountAnswer } from "./answers.js";
import { showMastery } from "./mastery.js";
import { mountTransfer } from "./transfer.js";

/** @typedef {import("./answers.js").Question} Question */
/**
 * @typedef {object} Marked
 * @property {boolean} correct
 * @property {number | null} right_option
 * @property {string} explanation
 * @property {boolean} counted
 * @property {import("./mastery.js").Mastery} mastery
 */

/** A question does not return until this many others have been asked. */
const GAP = 4;

const card = one(document, "#question");
const panel = one(document, "#mastery");
const topics = one(panel, "select", HTMLSelectElement);
const prompt = one(card, ".prompt");
const feedback = one(card, ".feedback");
const check = one(card, "[type=submit]", HTMLButtonElement);
const next = one(card, "[data-do=next]", HTMLButtonElement);
// The second half of a double click, or a held key, would skip the explanation.
next.addEventListener("click", ({ detail }) => {
  if (detail < 2) attempt(card, () => ask({}).then(() => prompt.focus()));
});
next.addEventListener("keydown", (event) => event.repeat && event.preventDefault());
/** @type {string[]} */
let recent = [];
/** The question that awaits its mark. @type {{question: Question, answer: import("./answers.js").Answer} | undefined} */
let open;

/** @param {{question?: string, seed?: number}} wanted */
async function ask(wanted) {
  /** @type {Question} */
  const question = await call("quiz/question", { ...wanted, recent, topic: topics.value || null });
  recent = [question.question, ...recent].slice(0, GAP);
  card.dataset.sort = question.sort;
  prompt.innerHTML = question.prompt;
  open = { question, answer: mountAnswer(one(card, ".answer"), question) };
  show(card, { topic: question.topic, sort: open.answer.title });
  feedback.replaceChildren();
  setMarked(false);
  const address = new URLSearchParams({ question: question.question, seed: String(question.seed) });
  if (topics.value) address.set("topic", topics.value);
  history.replaceState(null, "", `?${address}`);
}

async function mark() {
  const asked = open;
  if (!asked) return;
  const { question, seed } = asked.question;
  /** @type {Marked} */
  const marked = await call("quiz/answer", { question, seed, answer: asked.answer.read() });
  showMastery(panel, marked.mastery);
  if (open !== asked) return;
  open = undefined;
  asked.answer.settle(marked.right_option);
  const explanation = html("p");
  explanation.innerHTML = marked.explanation;
  const outcome = marked.correct ? html("b", {}, "✓ Right.") : html("b", { class: "bad" }, "✗ Not quite.");
  feedback.replaceChildren(outcome, explanation);
  if (!marked.counted)
    feedback.append(html("p", { class: "note" }, "You had answered this before, so it is not scored again."));
  if (marked.mastery.trouble)
    feedback.append(html("p", { class: "bad" }, "This answer is not saved: see the top of the page."));
  setMarked(true);
  next.focus({ preventScroll: true });
  feedback.scrollIntoView({ block: "nearest" });
}

/** @param {boolean} marked */
function setMarked(marked) {
  check.disabled = marked;
  check.classList.toggle("primary", !marked);
  next.textContent = marked ? "Next question" : "Skip";
  next.classList.toggle("primary", marked);
}

/** Open the question that the address names, or any if it names none that exists. */
async function begin() {
  showMastery(panel, await call("quiz/mastery", {}));
  const address = new URLSearchParams(location.search);
  topics.value = address.get("topic") ?? "";
  topics.selectedIndex = Math.max(topics.selectedIndex, 0);
  const [question, seed] = [address.get("question") ?? undefined, address.get("seed")];
  await ask({ question, seed: seed ? Number(seed) : undefined }).catch(async (cause) => {
    await ask({});
    one(document, "#address-problem").textContent = `Part of the address was ignored: ${cause.message}.`;
  });
}

one(card, "form").addEventListener("submit", (event) => {
  event.preventDefault();
  if (!card.hasAttribute("data-busy")) attempt(card, mark);
});
topics.addEventListener("change", () => attempt(card, () => ask({})));

const dialog = one(document, "dialog", HTMLDialogElement);
onPress(panel, "reset", () => dialog.showModal());
one(dialog, "[value=reset]").addEventListener("click", () => {
  attempt(card, async () => showMastery(panel, await call("quiz/reset", {})));
});

mountTransfer(panel);
attempt(card, begin);
