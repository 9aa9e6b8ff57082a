// A Play button that repeats a step until it is pressed again.

import { onPress } from "./dom.js";

export class Player {
  playing = false;
  #looping = false;
  #button;
  #step;

  /**
   * @param {HTMLElement} figure
   * @param {() => Promise<boolean>} step resolves to whether there is more to play
   * @param {number} pace the fewest milliseconds a step
   */
  constructor(figure, step, pace) {
    this.#step = () => Promise.all([step(), new Promise((resolve) => setTimeout(resolve, pace))]);
    this.#button = onPress(figure, "play", () => (this.playing ? this.pause() : this.#play()));
  }

  pause() {
    this.#setPlaying(false);
  }

  async #play() {
    this.#setPlaying(true);
    if (this.#looping) return;
    this.#looping = true;
    while (this.playing) {
      const [more] = await this.#step();
      if (!more) this.pause();
    }
    this.#looping = false;
  }

  /** @param {boolean} playing */
  #setPlaying(playing) {
    this.playing = playing;
    this.#button.textContent = playing ? "Pause" : "Play";
    this.#button.classList.toggle("playing", playing);
  }
}
