// Calls to the library in a worker, and the scores in the browser's storage.

/** @typedef {{scores: string | null, set_aside?: string | null}} Stored */
/** @typedef {{reply?: unknown, stored?: Stored, error?: string, broken?: string}} Outcome */

const KEY = "realbm-progress";
const UNSAVED =
  "This browser does not let the lesson save scores, so export them before you leave this page.";

/** Scores that the storage refused. @type {string | null} */
let unsaved = null;

function storedScores() {
  try {
    return unsaved ?? localStorage.getItem(KEY);
  } catch {
    return null;
  }
}

/** Write what has changed, or else only try the storage. @param {Stored} stored @param {string | null} before */
function keep({ scores, set_aside }, before) {
  try {
    if (set_aside) localStorage.setItem(`${KEY}.${Date.now()}.bak`, set_aside);
    if (scores !== null && (scores !== before || unsaved !== null)) localStorage.setItem(KEY, scores);
    localStorage.setItem(`${KEY}.trial`, "1");
    localStorage.removeItem(`${KEY}.trial`);
    unsaved = null;
    return true;
  } catch {
    unsaved = scores;
    return false;
  }
}

/** A worker, and the calls that wait for it. */
class Queue {
  /** @type {Worker | undefined} */
  #worker;
  /** @type {Promise<unknown>} */
  #latest = Promise.resolve();
  #mayInterrupt;

  /** @param {boolean} mayInterrupt whether the worker holds nothing that ending it would lose */
  constructor(mayInterrupt) {
    this.#mayInterrupt = mayInterrupt;
  }

  /** @param {string} call @param {unknown} request @param {AbortSignal | null} [signal] */
  add(call, request, signal) {
    const turn = this.#latest.then(() => this.#send(call, request, signal));
    this.#latest = turn.catch(() => {});
    return turn;
  }

  /** @param {string} call @param {unknown} request @param {AbortSignal | null} [signal] */
  async #send(call, request, signal) {
    signal?.throwIfAborted();
    const isQuiz = call.startsWith("quiz/");
    const scores = isQuiz ? storedScores() : null;
    this.#worker ??= new Worker(new URL("worker.js", import.meta.url), { type: "module" });
    const worker = this.#worker;
    /** @type {Outcome} */
    const { reply, stored, error, broken } = await new Promise((resolve) => {
      worker.onmessage = ({ data }) => resolve(data);
      worker.onerror = () => resolve({ broken: "its worker did not start" });
      if (this.#mayInterrupt) signal?.addEventListener("abort", () => resolve({ broken: "stopped" }));
      worker.postMessage(JSON.stringify({ call, request, stored: { scores } }));
    });
    if (broken) {
      worker.terminate();
      this.#worker = undefined;
    }
    signal?.throwIfAborted();
    if (broken) throw new Error(`the library could not run in this browser (${broken})`);
    if (!stored) throw new Error(error);
    if (isQuiz && !keep(stored, scores)) {
      const { mastery = reply } = /** @type {{mastery?: unknown}} */ (reply);
      if (mastery instanceof Object && "trouble" in mastery) mastery.trouble ??= UNSAVED;
    }
    return reply;
  }
}

const [usual, measuring] = [new Queue(false), new Queue(true)];

/** A measurement takes long, so it has a worker of its own. @type {Queue["add"]} */
export const callWorker = (call, request, signal) =>
  (call === "cost/measure" ? measuring : usual).add(call, request, signal);
