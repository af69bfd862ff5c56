// All jobs at a glance: how many are in each state, their throughput and their lag.

import { chartPanel } from "./chart_view.js";
import { h } from "./dom.js";
import { counted, number } from "./format.js";
import { badge } from "./history_view.js";
import { isSink } from "./jobs.js";

/** @typedef {import("./monitor.js").Monitor} Monitor */

/** @param {Monitor} monitor */
export function overview(monitor) {
  const { jobs, totals } = monitor;
  const sinks = jobs.filter(({ row }) => isSink(row)).length;
  const live = monitor.contact === "live";
  const [tone, verdict] = live ? verdictOn(monitor) : ["idle", "Unknown"];
  const states = live ? jobs.map((job) => job.state) : [];
  return h(
    "section.overview",
    { "aria-label": "Overview" },
    h(
      "div.panel.tile",
      {},
      h("p.label", {}, `${counted(sinks, "sink")}, ${counted(jobs.length - sinks, "stream")}`),
      h("p.figure.verdict", { "data-tone": tone }, verdict),
      h(
        "p.tally",
        {},
        [...new Set(states)]
          .sort()
          .map((state) => badge(state, `${number(states.filter((it) => it === state).length)} `)),
      ),
    ),
    h("div.panel.tile", {}, chartPanel("rate", totals, live)),
    h("div.panel.tile", {}, chartPanel("lag", totals, live)),
  );
}

/**
 * @param {Monitor} monitor
 * @returns {[import("./jobs.js").Tone, string]}
 */
function verdictOn({ jobs }) {
  const failing = jobs.filter((job) => job.failing).length;
  if (failing > 0) {
    return ["bad", `${number(failing)} failing`];
  }
  const warned = jobs.filter(
    ({ row }) => row.warnings.length > 0 || (isSink(row) && row.lost_bytes),
  );
  if (warned.length > 0) {
    return ["held", `${number(warned.length)} to look at`];
  }
  const paused = jobs.filter((job) => job.state.toLowerCase() === "paused").length;
  return paused > 0 ? ["held", `${number(paused)} paused`] : ["good", "None failing"];
}
