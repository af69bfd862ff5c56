// One job's row: its state, its flow, and what can be done to it.

import { chart } from "./chart_view.js";
import { detailView } from "./detail_view.js";
import { h } from "./dom.js";
import { counted, duration, moment, rate, size } from "./format.js";
import { badge, timeline } from "./history_view.js";
import { actionsOf, isSink, isUnderWay, questionBefore } from "./jobs.js";
import { hintNotes, note, notesOn } from "./notes_view.js";

/**
 * @typedef {import("./main.js").Page} Page
 * @typedef {import("./monitor.js").Monitor} Monitor
 * @typedef {import("./jobs.js").Job} Job
 */

/**
 * @param {Page} page
 * @param {Job} job
 */
export function jobView(page, job) {
  const { monitor, archive } = page;
  const { name, row } = job;
  const live = monitor.contact === "live";
  const flowing = live && isUnderWay(job);
  const opened = page.opened === name;
  const history = archive.histories.get(name) ?? [];
  const notes = notesOn(job, monitor.time, { everyTable: opened });
  return h(
    "article.job",
    { key: name, id: name, "aria-label": name, "data-failing": job.failing },
    h(
      "div.summary",
      {},
      h("div.identity", {}, h("h3", {}, opener(page, name, name)), h("p.quiet", {}, traitsOf(row))),
      h(
        "div.state",
        {},
        badge(live ? job.state : "unknown"),
        live &&
          h("p.quiet", { title: moment(job.since) }, `for ${duration(monitor.time - job.since)}`),
      ),
      h(
        "div.past",
        {},
        timeline(history, monitor.time),
        h("p.quiet", {}, extentOf(history, monitor.time)),
      ),
      h("div.trend", {}, isUnderWay(job) && chart("rate", monitor.samples.get(name) ?? [])),
      measure("rate", flowing && rate(row.rate)),
      measure("lag", flowing && size(row.lag_bytes)),
      h("div.actions", {}, live && monitor.mayAct && buttons(monitor, job)),
    ),
    refusalView(monitor, name),
    notes.length > 0 && h("dl.notes", {}, notes),
    opened && detailView(page, job),
  );
}

/**
 * A link that opens and closes a detail.
 * @param {Page} page
 * @param {string} name
 * @param {string} label
 */
export function opener(page, name, label) {
  /** @param {MouseEvent} event */
  const onclick = (event) => {
    if (!event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      page.toggle(name);
    }
  };
  return h("a.opener", { href: `#${name}`, "aria-expanded": page.opened === name, onclick }, label);
}

/** @param {SinkRow | StreamRow} row */
function traitsOf(row) {
  const traits = isSink(row)
    ? [`into ${row.type}`, row.replica_id, row.hydrated && "hydrated"]
    : [`${row.mode} into ${row.type}`, row.replica_id, row.run_id && counted(row.events, "event")];
  return traits.filter(Boolean).join(" · ");
}

/**
 * @param {import("./archive.js").Transition[]} history
 * @param {number} now
 */
function extentOf([first], now) {
  return first && `history of ${duration(now - first.from)}`;
}

/**
 * @param {string} name
 * @param {string | false} value
 */
function measure(name, value) {
  return h(`div.measure.${name}`, {}, h("p", {}, value || "–"), h("p.quiet", {}, name));
}

/**
 * They have no keys, so Pause becomes Resume under the same focus.
 * @param {Monitor} monitor
 * @param {Job} job
 */
function buttons(monitor, job) {
  return actionsOf(job).map((action) => {
    /** @param {MouseEvent} event */
    const onclick = (event) => {
      const question = questionBefore(job, action);
      // The second click of a double one would undo the first.
      if (event.detail < 2 && (!question || confirm(question))) {
        monitor.command(job, action);
      }
    };
    // Unlike `disabled`, this keeps the focus.
    return h("button", { "aria-disabled": monitor.commanded.has(job.name), onclick }, action);
  });
}

/**
 * @param {Monitor} monitor
 * @param {string} name
 */
function refusalView(monitor, name) {
  const refusal = monitor.refusals.get(name);
  if (!refusal) {
    return null;
  }
  const { message, hints, status } = refusal.failure;
  const outcome = status === 0 ? "may not have been done" : "was refused";
  return h(
    "div.refusal",
    { role: "alert" },
    h(
      "dl.notes",
      {},
      note("error", "bad", `${refusal.action} ${outcome}: ${message}`),
      hintNotes(hints),
    ),
    h("button", { onclick: () => monitor.dismiss(name) }, "Dismiss"),
  );
}
