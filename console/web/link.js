// The indicator of the link, and the alert for stale data.
import { getElement, setText } from "./dom.js";
import { formatCount, formatDuration, formatNames } from "./format.js";
import { addRenderer, state } from "./state.js";

// The server answers each poll within half a second.
const STALE_TIMEOUT_MS = 2000;

/** @returns {{ level: "live" | "partial" | "down", label: string, title?: string, detail?: string }} */
function assessLink() {
  const age = performance.now() - state.updateArrivalTime;
  if (age > STALE_TIMEOUT_MS) {
    const detail = `The console's server has not answered for ${formatDuration(age)}. Robots may be moving, and orders may not reach them.`;
    return { level: "down", label: "Offline", title: "This data is stale.", detail };
  }
  if (state.link.error) {
    return { level: "down", label: "Link down", title: "This data is stale.", detail: state.link.error };
  }
  const failedShares = (state.link.shares ?? []).filter((share) => share.state !== "online");
  if (failedShares.length > 0) {
    const staleCount = state.robots.filter((robot) => robot.status === "stale").length;
    const shares = formatNames(failedShares.map((share) => `${share.name} is ${share.state}`), 4);
    return { level: "partial", label: "Partly stale", title: `No data for ${formatCount(staleCount, "robot")}.`, detail: `Server ${shares}.` };
  }
  return { level: "live", label: "Live" };
}

addRenderer(() => {
  const { level, label, title = "", detail = "" } = assessLink();
  document.body.dataset.link = level;
  getElement("#link-state").dataset.status = level;
  setText(getElement("#link-state"), label);
  getElement("#link-alert").hidden = level === "live";
  setText(getElement("#link-alert-title"), title);
  setText(getElement("#link-alert-detail"), detail);
  const pageTitle = `${level === "live" ? "" : `${label}: `}${state.session.policy} · Bridle console`;
  if (document.title !== pageTitle) {
    document.title = pageTitle;
  }
});
