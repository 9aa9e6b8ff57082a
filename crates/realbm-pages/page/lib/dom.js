// Typed ways to find and make elements.

/** @typedef {Record<string, string | number>} Attributes */

/**
 * The first match, which must exist.
 * @template {Element} [T=HTMLElement]
 * @param {ParentNode} root
 * @param {string} selector
 * @param {new () => T} [type]
 * @returns {T}
 */
export function one(root, selector, type) {
  const [found] = all(root, selector, type);
  if (!found) throw new Error(`the page has no ${selector}`);
  return found;
}

/**
 * @template {Element} [T=HTMLElement]
 * @param {ParentNode} root
 * @param {string} selector
 * @param {new () => T} [type]
 * @returns {T[]}
 */
export function all(root, selector, type) {
  const found = [...root.querySelectorAll(selector)];
  return /** @type {T[]} */ (found.filter((element) => element instanceof (type ?? HTMLElement)));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {(Node | string)[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {(Node | string)[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/**
 * Put each text in the elements marked `data-show` with its name.
 * @param {ParentNode} root
 * @param {Record<string, string>} texts
 */
export function show(root, texts) {
  for (const [name, text] of Object.entries(texts)) {
    for (const element of all(root, `[data-show="${name}"]`)) {
      // Writing the same text again would make a screen reader repeat it.
      if (element.textContent !== text) element.textContent = text;
    }
  }
}

/**
 * Run `act` when the button marked `data-do` with this name is pressed.
 * @param {ParentNode} root
 * @param {string} name
 * @param {() => void} act
 */
export function onPress(root, name, act) {
  const button = one(root, `[data-do="${name}"]`, HTMLButtonElement);
  button.addEventListener("click", act);
  return button;
}
