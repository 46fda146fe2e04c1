// DOM helpers. All text enters the page as text nodes.

/**
 * @template {HTMLElement} T
 * @param {string} selector
 * @param {new () => T} [type]
 * @returns {T}
 */
export function getElement(selector, type) {
  const element = document.querySelector(selector);
  if (!(element instanceof (type ?? HTMLElement))) {
    throw new Error(`no element of the expected type matches ${selector}`);
  }
  return /** @type {T} */ (element);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function createElement(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, properties);
  element.append(...children);
  return element;
}

/**
 * Sets the text only if it differs, which keeps a text selection and spares screen readers a repetition.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) {
    element.textContent = text;
  }
}

/** @type {WeakMap<Element, Map<string, Element>>} */
const childrenByParent = new WeakMap();

/**
 * Makes parent hold one child for each item. An item with the same JSON as before keeps its element, and so its focus.
 * @template Item
 * @param {Element} parent
 * @param {Item[]} items
 * @param {(item: Item) => Element} createChild
 */
export function renderList(parent, items, createChild) {
  const previous = childrenByParent.get(parent) ?? new Map();
  /** @type {Map<string, Element>} */
  const current = new Map();
  for (const item of items) {
    let key = JSON.stringify(item);
    while (current.has(key)) {
      key += "'";
    }
    current.set(key, previous.get(key) ?? createChild(item));
  }
  for (const [key, child] of previous) {
    if (!current.has(key)) {
      removeChild(child);
    }
  }
  let next = parent.firstElementChild;
  for (const child of current.values()) {
    if (child === next) {
      next = next.nextElementSibling;
    } else {
      parent.insertBefore(child, next);
    }
  }
  childrenByParent.set(parent, current);
}

/**
 * Removes child. If it has the focus, its section gets that.
 * @param {Element} child
 */
function removeChild(child) {
  if (child.contains(document.activeElement)) {
    child.closest("section")?.focus({ preventScroll: true });
  }
  child.remove();
}

/**
 * @param {string} status
 * @param {string} label
 */
export function createBadge(status, label) {
  const badge = createElement("span", { className: "badge" }, label);
  badge.dataset.status = status;
  return badge;
}
