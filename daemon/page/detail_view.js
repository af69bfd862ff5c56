// What opens under a job: its charts, its counters, its history and its log.

import { chartPanel } from "./chart_view.js";
import { h } from "./dom.js";
import { counted, duration, moment, number, parseTime, size } from "./format.js";
import { historyView } from "./history_view.js";
import { isSink } from "./jobs.js";

/**
 * @param {import("./main.js").Page} page
 * @param {import("./jobs.js").Job} job
 */
export function detailView({ monitor, archive, log }, { name, row }) {
  const samples = monitor.samples.get(name) ?? [];
  const live = monitor.contact === "live";
  const facts = [
    ["Cluster", row.cluster],
    ...runFacts(row),
    ...counters(archive.statistics.get(name)),
  ];
  return h(
    "div.detail",
    {},
    h(
      "dl.facts.scroll",
      {},
      facts.map(([term, value]) => h("div", {}, h("dt", {}, term), h("dd", {}, value))),
    ),
    chartPanel("rate", samples, live),
    chartPanel("lag", samples, live),
    historyView(archive.histories.get(name) ?? [], monitor.time),
    h("section", {}, h("h4.label", {}, "Log"), logView(log.linesOf(name), { named: false })),
  );
}

/**
 * @param {import("./log.js").Line[]} lines
 * @param {{named: boolean}} options Whether a line says which job it is about.
 */
export function logView(lines, { named }) {
  const entries = lines.map(({ serial, time, level, name, message }) =>
    h(
      "p",
      { key: serial, "data-level": level },
      h("time", { title: time }, moment(parseTime(time))),
      h("span.level", {}, level),
      h("span", {}, named && name ? `${name}: ${message}` : message),
    ),
  );
  return h(
    "div.log.scroll",
    { role: "log", tabindex: 0, "aria-label": "Log" },
    h("div", {}, entries.length > 0 ? entries : h("span.quiet", {}, "No recent lines.")),
  );
}

/** @param {SinkRow | StreamRow} row */
function runFacts(row) {
  if (isSink(row) || row.run_id === null) {
    return [];
  }
  return [
    ["Run", row.run_id],
    ["Elapsed", duration(row.elapsed_ms)],
  ];
}

/** @param {SinkStatistics | TableStatistics[]} statistics */
function counters(statistics = []) {
  if (Array.isArray(statistics)) {
    return statistics.map((it) => [it.table_name, `${counted(it.rows, "row")}, ${size(it.bytes)}`]);
  }
  const { messages_staged, messages_committed, bytes_committed, last_commit_at } = statistics;
  return [
    ["Messages staged", number(messages_staged)],
    ["Messages committed", number(messages_committed)],
    ["Bytes committed", size(bytes_committed)],
    ["Last commit", last_commit_at ? moment(parseTime(last_commit_at)) : "none"],
  ];
}
