// The dialog that asks before robots are released.
import { createElement, getElement } from "./dom.js";

const dialog = getElement("#confirmation", HTMLDialogElement);

/**
 * Shows the dialog. It resolves to whether each of choices is checked, or to undefined if the user goes back.
 * @param {{ title: string, text: string, buttonLabel: string, choices?: { label: string, isChecked: boolean, isDisabled: boolean }[] }} content
 * @returns {Promise<boolean[] | undefined>}
 */
export function requestConfirmation({ title, text, buttonLabel, choices }) {
  const confirmButton = getElement("#confirm", HTMLButtonElement);
  const updateButton = () => {
    confirmButton.disabled = choices !== undefined && !checkboxes.some((checkbox) => checkbox.checked);
  };
  const checkboxes = (choices ?? []).map(({ isChecked, isDisabled }) => createElement("input", { type: "checkbox", checked: isChecked, disabled: isDisabled, onchange: updateButton }));
  getElement("#confirmation-title").textContent = title;
  getElement("#confirmation-text").textContent = text;
  getElement("#confirmation-choices").replaceChildren(...(choices ?? []).map(({ label }, index) => createElement("label", { className: "choice" }, checkboxes[index], label)));
  confirmButton.textContent = buttonLabel;
  updateButton();
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue === "confirm" ? checkboxes.map((checkbox) => checkbox.checked) : undefined);
  });
}
