// Play, Step and Restart for a set of training runs.

import { attempt, call } from "../lib/api.js";
import { all, onPress, show } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { Player } from "../lib/player.js";

/** @typedef {{updates: number, budget: number, warnings: string[]}} Progress */
/** @template Frame @typedef {{run: number, frame: Frame}} Started */

/** @template {Progress} Frame */
export class Training {
  /** @type {number[]} */
  #runs = [];
  #finished = false;
  #abort = new AbortController();
  /** The request that the next one must wait for. */
  #latest = Promise.resolve(false);
  #figure;
  #plan;
  /** Play and Step. */
  #buttons;

  /**
   * @param {HTMLElement} figure
   * @param {object} plan
   * @param {(signal: AbortSignal) => Promise<Started<Frame>[]>} plan.start
   * @param {(frames: Frame[]) => void} plan.draw
   * @param {number} plan.updates how many a step
   */
  constructor(figure, plan) {
    this.#figure = figure;
    this.#plan = plan;
    const player = new Player(figure, () => this.#step(), 60);
    onPress(figure, "step", () => {
      player.pause();
      this.#step();
    });
    this.#buttons = all(figure, "[data-do=play], [data-do=step]");
    onPress(figure, "restart", () => this.restart());
    addEventListener("pagehide", () => {
      player.pause();
      this.#close();
    });
    addEventListener("pageshow", (event) => event.persisted && this.restart());
  }

  restart() {
    this.#close();
    const { signal } = this.#abort;
    this.#latest = attempt(this.#figure, async () => {
      const started = await this.#plan.start(signal);
      signal.throwIfAborted();
      this.#runs = started.map(({ run }) => run);
      this.#show(started.map(({ frame }) => frame));
    });
  }

  /** Resolves to whether there is more to do. */
  async #step() {
    const [before, { signal }] = [this.#latest, this.#abort];
    const step = async () => {
      const { updates } = this.#plan;
      this.#show(
        await Promise.all(this.#runs.map((run) => call("playground/step", { run, updates }, { signal }))),
      );
    };
    this.#latest = before.then(
      () => this.#runs.length > 0 && !this.#finished && !signal.aborted && attempt(this.#figure, step),
    );
    return ((await this.#latest) && !this.#finished) || signal.aborted;
  }

  /** @param {Frame[]} frames */
  #show(frames) {
    const { updates = 0, budget } = frames[0] ?? {};
    this.#finished = updates >= budget;
    // Not `disabled`, which would drop the keyboard's focus.
    for (const button of this.#buttons) button.ariaDisabled = String(this.#finished);
    show(this.#figure, {
      updates: budget ? `${count(updates)} of ${count(budget)}${this.#finished ? ": finished" : ""}` : "0",
      warnings: [...new Set(frames.flatMap((frame) => frame.warnings))].join(" "),
    });
    this.#plan.draw(frames);
  }

  #close() {
    this.#abort.abort();
    this.#abort = new AbortController();
    if (this.#runs.length) {
      // If this is lost, the server forgets the runs by itself in time.
      call("playground/close", { runs: this.#runs }, { keepalive: true }).catch(() => {});
    }
    this.#runs = [];
    this.#finished = false;
    this.#show([]);
  }
}
