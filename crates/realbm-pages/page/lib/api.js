// Calls to the library, through the server or in a worker.

import { one } from "./dom.js";
import { callWorker } from "./in-browser.js";

/**
 * @template Reply
 * @param {string} name
 * @param {unknown} request
 * @param {RequestInit} [options]
 * @returns {Promise<Reply>}
 */
export async function call(name, request, options = {}) {
  if (document.documentElement.dataset.host === "browser")
    return /** @type {Reply} */ (await callWorker(name, request, options.signal));
  const headers = { "content-type": "application/json" };
  const sent = fetch(`/api/${name}`, { method: "POST", headers, body: JSON.stringify(request), ...options });
  const response = await sent.catch((cause) => {
    throw options.signal?.aborted ? cause : new Error("no answer: is realbm explore still running?");
  });
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

/** @type {WeakMap<HTMLElement, number>} */
const jobs = new WeakMap();

/**
 * Run `work` with `figure` marked busy, and show what goes wrong in the figure's own `.problem`.
 * @param {HTMLElement} figure
 * @param {() => Promise<unknown>} work
 * @returns {Promise<boolean>} whether it ran to its end
 */
export async function attempt(figure, work) {
  const problem = one(figure, ":scope > .problem");
  const addJobs = (/** @type {number} */ change) => {
    jobs.set(figure, (jobs.get(figure) ?? 0) + change);
    figure.toggleAttribute("data-busy", jobs.get(figure) !== 0);
  };
  addJobs(1);
  try {
    await work();
    problem.textContent = "";
    return true;
  } catch (cause) {
    if (!(cause instanceof Error)) throw cause;
    if (cause.name !== "AbortError")
      problem.textContent = `${cause.message[0].toUpperCase()}${cause.message.slice(1)}`;
    return false;
  } finally {
    addJobs(-1);
  }
}

/**
 * Keep a figure in step with its settings. One request is out at a time, and the next takes the latest values,
 * so a dragged control never builds a queue.
 * @template Reply
 * @param {HTMLElement} figure
 * @param {import("./settings.js").Settings} settings
 * @param {string} name
 * @param {(reply: Reply, asked: import("./settings.js").Values) => void} draw
 * @param {string[]} [ignored] settings that are the page's business alone
 */
export function follow(figure, settings, name, draw, ignored = []) {
  let waiting = false;
  let answered = "";
  const refresh = async () => {
    const asked = Object.fromEntries(
      Object.entries(settings.values).filter(([key]) => !ignored.includes(key)),
    );
    if (waiting || JSON.stringify(asked) === answered) return;
    waiting = true;
    const isDrawn = await attempt(figure, async () => draw(await call(name, asked), asked));
    // The styles then hide what was drawn for earlier settings.
    figure.toggleAttribute("data-stale", !isDrawn);
    waiting = false;
    answered = JSON.stringify(asked);
    refresh();
  };
  settings.onChange(refresh);
  refresh();
}
