// All text from the recording is inserted through textContent, so it is never parsed as markup.

/**
 * A description of an element. Its key identifies it among its siblings, so that it keeps the focus and any press across updates.
 * @typedef {{tag: string, key: string, attributes: Record<string, string>, content: string | ElementSpec[]}} ElementSpec
 */

/** @type {(id: string) => HTMLElement} */
export const getById = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @type {(id: string) => HTMLInputElement} */
export const getInputById = (id) => /** @type {HTMLInputElement} */ (getById(id));

/** Children that are false or empty strings are omitted. @type {(tag: string, attributes: Record<string, string>, content?: string | (ElementSpec | false | "")[], key?: string) => ElementSpec} */
export function describeElement(tag, attributes, content = [], key = `${tag} ${attributes.class}`) {
  return { tag, key, attributes, content: typeof content === "string" ? content : content.filter((child) => typeof child === "object") };
}

/** @type {(symbolId: string, className: string, label?: string) => ElementSpec} */
export function describeIcon(symbolId, className, label) {
  /** @type {Record<string, string>} */
  const attributes = label ? { role: "img", "aria-label": label } : { "aria-hidden": "true" };
  return describeElement("svg", { class: className, ...attributes }, symbolId ? [describeElement("use", { href: "#" + symbolId })] : []);
}

/** @type {WeakMap<Element, {key: string, spec: ElementSpec}>} */
const renderedSpecs = new WeakMap();

/** @type {(element: Element, spec: ElementSpec, previous?: ElementSpec) => void} */
function updateElement(element, spec, previous) {
  for (const name of Object.keys(previous?.attributes ?? {})) {
    if (!(name in spec.attributes)) element.removeAttribute(name);
  }
  for (const [name, value] of Object.entries(spec.attributes)) {
    if (previous?.attributes[name] !== value) element.setAttribute(name, value);
  }
  if (typeof spec.content !== "string") updateChildren(element, spec.content);
  else if (previous?.content !== spec.content) element.textContent = spec.content;
}

/** Makes the children of parent match specs, and reuses each element whose key remains. @type {(parent: Element, specs: ElementSpec[]) => void} */
export function updateChildren(parent, specs) {
  /** @type {Map<string, number>} */
  const keyCounts = new Map();
  const keys = specs.map((spec) => {
    const key = `${spec.tag} ${spec.key}`;
    keyCounts.set(key, (keyCounts.get(key) ?? 0) + 1);
    return `${keyCounts.get(key)} ${key}`;
  });
  const remainingKeys = new Set(keys);
  /** @type {Map<string, Element>} */
  const reusable = new Map();
  for (const child of [...parent.children]) {
    const key = renderedSpecs.get(child)?.key ?? "";
    if (remainingKeys.has(key)) reusable.set(key, child);
    else child.remove();
  }
  let next = parent.firstElementChild;
  specs.forEach((spec, i) => {
    const isSvg = spec.tag === "svg" || spec.tag === "use";
    const element = reusable.get(keys[i]) ?? (isSvg ? document.createElementNS("http://www.w3.org/2000/svg", spec.tag) : document.createElement(spec.tag));
    updateElement(element, spec, renderedSpecs.get(element)?.spec);
    renderedSpecs.set(element, { key: keys[i], spec });
    if (element === next) next = next.nextElementSibling;
    else parent.insertBefore(element, next);
  });
}

/** Sizes canvas for the screen's pixel density, clears it, and returns a context in CSS pixels. @type {(canvas: HTMLCanvasElement, font: string) => CanvasRenderingContext2D} */
export function prepareCanvas(canvas, font) {
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = `${font} Inter, system-ui, sans-serif`;
  context.textAlign = "center";
  context.textBaseline = "middle";
  return context;
}

/** Stops a fast drag on element from becoming a fling, which would swallow the next tap. @type {(element: HTMLElement) => void} */
export function preventFling(element) {
  element.addEventListener("touchmove", (event) => event.preventDefault(), { passive: false });
}

/** Shows text above the panels, or hides the alert if text is empty. @type {(text: string) => void} */
export function showAlert(text) {
  getById("alert").hidden = !text;
  getById("alert-text").textContent = text;
}
