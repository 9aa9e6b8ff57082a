// The values of a page's controls, and their copy in its address.

import { BUILDERS } from "./controls.js";
import { all, one } from "./dom.js";
import { mountExamples } from "./examples.js";

/** @typedef {Record<string, import("./controls.js").Value>} Values */

/** Browsers limit how often the address may be rewritten. */
const ADDRESS_DELAY_MS = 350;

export class Settings {
  /** @type {Values} */
  values = {};
  /** @type {Values} */
  initial = {};
  /** Several controls may share a name. @type {[string, import("./controls.js").Control][]} */
  #controls = [];
  /** @type {(() => void)[]} */
  #listeners = [];
  #root;

  /** Build the controls under `root`. @param {HTMLElement} root @param {Values} [start] */
  constructor(root, start = {}) {
    this.#root = root;
    for (const tag of all(root, Object.keys(BUILDERS).join())) {
      const name = tag.getAttribute("name") ?? "";
      const control = BUILDERS[tag.localName](tag, (value) => this.set({ [name]: value }));
      this.#controls.push([name, control]);
      this.initial[name] ??= start[name] ?? control.initial;
    }
    mountExamples(root, this);
    this.set(this.initial);
  }

  /** The settings of a whole page, which are read from its address and written back to it. */
  static ofPage() {
    const settings = new Settings(one(document, "main"));
    const read = () => settings.#load(`${location.search.slice(1)}&${location.hash.slice(1)}`);
    read();
    addEventListener("hashchange", read);
    let timer = 0;
    const write = () => {
      timer = 0;
      history.replaceState(null, "", settings.#address());
    };
    settings.onChange(() => {
      if (!timer) timer = window.setTimeout(write, ADDRESS_DELAY_MS);
    });
    addEventListener("share", write);
    return settings;
  }

  /** @param {string} name */
  number(name) {
    return Number(this.values[name]);
  }

  /** @param {Values} changes */
  set(changes) {
    this.values = { ...this.values, ...changes };
    for (const [name, control] of this.#controls) control.show(this.values[name]);
    for (const element of all(this.#root, "[data-when]")) {
      const [name, value] = (element.dataset.when ?? "").split("=");
      element.hidden = String(this.values[name]) !== value;
    }
    for (const listener of this.#listeners) listener();
  }

  /** @param {() => void} listener */
  onChange(listener) {
    this.#listeners.push(listener);
  }

  /** The values in `query`, and what in it cannot be used. @param {string} query */
  parse(query) {
    /** @type {Values} */
    const values = {};
    const problems = [];
    for (const [name, text] of new URLSearchParams(query)) {
      const control = this.#controls.find(([own]) => own === name)?.[1];
      const value = control?.read(text);
      if (value !== undefined) values[name] = value;
      else problems.push(control ? `${name} must be ${control.allowed}` : `there is no setting “${name}”`);
    }
    return { values, problems };
  }

  /** Go back to the initial values, then apply `query`. @param {string} query */
  #load(query) {
    const { values, problems } = this.parse(query);
    const message = problems.length ? `Part of the address was ignored: ${problems.join("; ")}.` : "";
    one(document, "#address-problem").textContent = message;
    this.set({ ...this.initial, ...values });
  }

  /** Texts go in the fragment, which is never sent to a server. A text that is not shown is left out. */
  #address() {
    const [query, fragment] = [new URLSearchParams(), new URLSearchParams()];
    for (const [name, value] of Object.entries(this.values)) {
      const [text] = all(this.#root, `lesson-text[name="${name}"]`);
      if (value !== this.initial[name] && !text?.hidden) (text ? fragment : query).set(name, String(value));
    }
    return location.pathname + (query.size ? `?${query}` : "") + (fragment.size ? `#${fragment}` : "");
  }
}
