// What there is to say under a job: errors, hints, warnings and progress.

import { h } from "./dom.js";
import { counted, duration, moment, number, parseTime, size } from "./format.js";
import { isSink, isUnderWay } from "./jobs.js";

/**
 * @typedef {import("./jobs.js").Job} Job
 * @typedef {import("./dom.js").Child} Child
 */

const TABLES_AT_A_GLANCE = 4;

/**
 * @param {string} label
 * @param {import("./jobs.js").Tone} tone
 * @param {...(Child | Child[])} content
 */
export function note(label, tone, ...content) {
  return h("div", { key: label, "data-tone": tone }, h("dt", {}, label), h("dd", {}, ...content));
}

/** @param {string[]} hints */
export function hintNotes(hints = [], label = "hint") {
  return hints.map((hint) => note(label, "idle", withCode(hint)));
}

/**
 * @param {Job} job
 * @param {number} now
 * @param {{everyTable: boolean}} options
 */
export function notesOn(job, now, { everyTable }) {
  const { row } = job;
  const error = row.error ?? (isSink(row) ? row.last_error : null);
  const lost = isSink(row) ? row.lost_bytes : 0;
  const held = row.held_deleted_bytes ?? 0;
  return [
    error && note("error", "bad", error),
    ...hintNotes(job.hints, job.failing && !/^paused$/i.test(job.state) ? "hint" : "cause"),
    row.failing_since &&
      note("failing", "idle", failingText(row, parseTime(row.failing_since), now)),
    row.details?.note && note("note", "idle", row.details.note),
    lost > 0 &&
      note(
        "data loss",
        "bad",
        withCode(`${size(lost)} left the source undelivered; see \`rejected_records\`.`),
      ),
    held > 0 && note("holding", "held", `${size(held)} of deleted files, until they are delivered`),
    ...row.warnings.map((warning) => note("warning", "held", withCode(warning))),
    row.activity && note("busy", "busy", row.activity),
    row.details?.finishing && note("finishing", "busy", "It ends once it has caught up."),
    ...(isUnderWay(job) ? [hydration(row, everyTable), ...limits(row)] : []),
  ].filter(Boolean);
}

/**
 * The daemon's advice marks commands and keys with backticks.
 * @param {string} text
 */
export function withCode(text) {
  return text.split(/(`[^`]+`)/).map((part, index) => (index % 2 ? h("code", {}, part) : part));
}

/**
 * @param {SinkRow | StreamRow} row
 * @param {number} since
 * @param {number} now
 */
function failingText(row, since, now) {
  const text = `since ${moment(since)}, for ${duration(now - since)}`;
  const retry = isSink(row) && row.next_retry_at;
  return retry ? `${text}; next retry in ${duration(parseTime(retry) - now + 999)}` : text;
}

/**
 * @param {SinkRow | StreamRow} row
 * @param {boolean} everyTable
 */
function hydration(
  { hydrated, snapshot = [], retained_bytes: all = 0, lag_bytes: lag },
  everyTable,
) {
  if (hydrated) {
    return null;
  }
  if (snapshot.length === 0) {
    const done = Math.max(0, all - lag);
    const bar = all > 0 && progress("source", done, all, `${size(done)} of ${size(all)}`);
    return note("hydrating", "busy", bar || "What existed at first is not all delivered yet.");
  }
  const waiting = snapshot.filter((copy) => !copy.done).sort((one, other) => other.rows - one.rows);
  const few = everyTable || snapshot.length <= TABLES_AT_A_GLANCE;
  return note(
    "hydrating",
    "busy",
    (few ? snapshot : waiting.slice(0, TABLES_AT_A_GLANCE)).map(tableProgress),
    !few &&
      h(
        "p.quiet",
        {},
        `${number(snapshot.length - waiting.length)} of ${counted(snapshot.length, "table")} done`,
      ),
  );
}

/** @param {Copy} copy */
function tableProgress({ table, rows, rows_estimated: estimate, done }) {
  if (done) {
    return progress(table, 1, 1, counted(rows, "row"));
  }
  return estimate > rows
    ? progress(table, rows, estimate, `${number(rows)} of about ${counted(estimate, "row")}`)
    : progress(table, 0, 0, `${counted(rows, "row")} so far`);
}

/** @param {SinkRow | StreamRow} row */
function limits(row) {
  if (isSink(row)) {
    return [];
  }
  const { events, events_limit: most, elapsed_ms: elapsed, elapsed_ms_limit: longest } = row;
  return [
    most > 0 && progress("events", events, most, `${number(events)} of ${number(most)}`),
    longest > 0 &&
      progress("time", elapsed, longest, `${duration(elapsed)} of ${duration(longest)}`),
  ].map((bar) => bar && note("limit", "idle", bar));
}

/**
 * @param {string} label
 * @param {number} done
 * @param {number} all 0 if unknown.
 * @param {string} text
 */
function progress(label, done, all, text) {
  const percent = all > 0 ? Math.min(100, Math.floor((100 * done) / all)) : undefined;
  return h(
    "div.progress",
    { key: label },
    h("span", {}, label),
    h("progress", { max: 100, value: percent, "aria-label": label }),
    h("span.quiet", {}, percent === undefined ? text : `${percent}% · ${text}`),
  );
}
