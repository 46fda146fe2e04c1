import { describeElement, getById, updateChildren } from "./dom.js";

/**
 * One table both handles the keys and lists them. An action's name is that of KeyboardEvent.key, with "Shift+" for an arrow.
 * @typedef {{label: string, description: string, actions: Record<string, () => void>}} KeyBinding
 */

/** The bindings apply wherever the focus is, except in a text field and in the help. @type {(bindings: KeyBinding[]) => void} */
export function bindKeys(bindings) {
  const actions = new Map(bindings.flatMap((binding) => Object.entries(binding.actions)));
  /** @type {(event: KeyboardEvent) => (() => void) | undefined} */
  const findAction = (event) => {
    const target = /** @type {Element} */ (event.target);
    const hasModifier = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
    const isNative = target.closest("input, dialog") || (target.matches("select") && ["ArrowUp", "ArrowDown"].includes(event.key));
    if (hasModifier || (isNative && !(event.key === "Escape" && target.matches("input")))) return undefined;
    return actions.get(event.shiftKey && event.key.startsWith("Arrow") ? `Shift+${event.key}` : event.key);
  };
  document.addEventListener("keydown", (event) => {
    const action = findAction(event);
    if (!action) return;
    event.preventDefault();
    action();
  });
  // A browser clicks the focused button when Space is released.
  document.addEventListener("keyup", (event) => {
    if (event.key === " " && findAction(event)) event.preventDefault();
  });
  updateChildren(
    getById("keys"),
    bindings.flatMap(({ label, description }) => [describeElement("dt", {}, [describeElement("kbd", {}, label)]), describeElement("dd", {}, description)]),
  );
}
