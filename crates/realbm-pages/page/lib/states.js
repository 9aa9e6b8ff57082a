// Rows for the four states of two binary units, each of which chooses its state.

import { html } from "./dom.js";
import { state } from "./format.js";

/** The buttons are made once, so that one keeps the focus while its row is drawn again. */
export class StateRows {
  #buttons;

  /** @param {HTMLElement} list @param {import("./settings.js").Settings} settings */
  constructor(list, settings) {
    this.list = list;
    this.#buttons = [0, 1, 2, 3].map((index) =>
      html("button", { type: "button", class: "state", "aria-label": `State ${state(index)}` }, state(index)),
    );
    list.addEventListener("click", (event) => {
      const index = [...list.children].findIndex((row) => event.composedPath().includes(row));
      if (index >= 0) settings.set({ h1: index % 2 === 1, h2: index >= 2 });
    });
  }

  /** @param {number} chosen @param {(index: number, button: HTMLElement) => HTMLElement} row */
  draw(chosen, row) {
    const focused = this.#buttons.find((button) => button === document.activeElement);
    for (const [index, button] of this.#buttons.entries())
      button.setAttribute("aria-pressed", String(index === chosen));
    this.list.replaceChildren(...this.#buttons.map((button, index) => row(index, button)));
    focused?.focus({ preventScroll: true });
  }
}
