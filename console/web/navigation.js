// The tabs, the account dialog and the keyboard shortcuts. The other views measure themselves, so this one renders first.
import { getElement, setText } from "./dom.js";
import { addRenderer, renderPage, selectRobot, state, updateState } from "./state.js";

const tabs = [...getElement("nav").querySelectorAll("button")];
const helpDialog = getElement("#help", HTMLDialogElement);

/**
 * @param {string} view
 * @param {string} selector the element to focus
 */
function showView(view, selector) {
  updateState({ view });
  renderPage();
  getElement(selector).focus();
}

/** @type {Record<string, () => void>} */
const SHORTCUTS = {
  "/": () => getElement(state.view === "audit" ? "#audit-search" : "#search").focus(),
  o: () => getElement("#order-text").focus(),
  h: () => getElement("#halt-all").focus(),
  r: () => showView("robots", "#robot-table"),
  a: () => showView("audit", "#audit-scroller"),
  "?": () => helpDialog.showModal(),
};

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || getElement("#app").hidden || document.querySelector("dialog[open]")) {
    return;
  }
  const isInField = event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
  const shortcut = SHORTCUTS[event.key.toLowerCase()];
  if (event.key === "Escape" && isInField) {
    getElement("main").focus();
  } else if (event.key === "Escape" && state.selectedName) {
    getElement("#close-details").click();
  } else if (shortcut && !isInField) {
    event.preventDefault();
    shortcut();
  }
});

for (const tab of tabs) {
  tab.addEventListener("click", () => {
    if (tab.dataset.view === "overview" || tab.dataset.view === state.view) {
      selectRobot("");
    }
    updateState({ view: tab.dataset.view });
  });
}
getElement("#account").addEventListener("click", () => helpDialog.showModal());

addRenderer(() => {
  const { issuer, role, policy } = state.session;
  document.body.dataset.view = state.view;
  document.body.classList.toggle("has-selection", state.robotsByName.has(state.selectedName));
  for (const tab of tabs) {
    tab.ariaCurrent = tab.dataset.view === state.view ? "page" : null;
  }
  setText(getElement("#policy-name"), policy);
  setText(getElement("#issuer"), issuer);
  setText(getElement("#role"), role === issuer ? "" : role);
  setText(getElement("#help-title"), `Signed in as ${issuer} (${role})`);
});
