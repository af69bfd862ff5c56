// Sinks and streams in one shape, and what each of their states means.

import { parseTime } from "./format.js";

/**
 * @typedef {object} Job
 * @property {string} name
 * @property {string} path Its route.
 * @property {string} state
 * @property {number} since
 * @property {boolean} failing Holds through retries, so that nothing jumps about.
 * @property {string[]} hints
 * @property {SinkRow | StreamRow} row
 *
 * @typedef {"good" | "busy" | "held" | "bad" | "done" | "idle"} Tone
 * @typedef {"Start" | "Pause" | "Resume" | "Restart" | "Stop"} Action
 */

/** @type {Record<string, Tone>} */
const TONES = {
  starting: "busy",
  running: "good",
  paused: "held",
  stalled: "bad",
  RUNNING: "good",
  PAUSED: "held",
  FINISHED: "done",
  TIME_LIMIT_REACHED: "done",
  EVENT_LIMIT_REACHED: "done",
  FAILED: "bad",
};

/** @param {string} state */
export function toneOf(state) {
  return TONES[state] ?? "idle";
}

/**
 * @param {SinkRow} row
 * @param {Job | undefined} before
 * @returns {Job}
 */
export function sinkOf(row, before) {
  const retrying = row.status === "starting" && row.failing_since !== null;
  return {
    name: row.name,
    path: `sinks/${row.name}`,
    state: row.status,
    since: parseTime(row.last_status_change_at),
    failing: row.failing_since !== null,
    hints: (retrying ? before?.hints : row.details?.hints) ?? [],
    row,
  };
}

/**
 * @param {StreamRow} row
 * @returns {Job}
 */
export function streamOf(row) {
  return {
    name: row.name,
    path: `streams/${row.name}`,
    state: row.state,
    since: parseTime(row.last_state_change_at),
    failing: row.error !== null,
    hints: row.details?.hints ?? [],
    row,
  };
}

/**
 * @param {SinkRow | StreamRow} row
 * @returns {row is SinkRow}
 */
export function isSink(row) {
  return "status" in row;
}

/**
 * Whether it has work ahead, which a stream that is not under way has not.
 * @param {Job} job
 */
export function isUnderWay({ row, state }) {
  return isSink(row) || state === "RUNNING" || state === "PAUSED";
}

/**
 * What its state allows.
 * @param {Job} job
 * @returns {Action[]}
 */
export function actionsOf({ row, state, hints }) {
  if (isSink(row)) {
    if (state !== "paused") {
      return ["Pause", "Restart"];
    }
    // One that lacks a replica resumes by itself, and no sooner for being told to.
    return hints.includes("Paused by a user") ? ["Resume"] : [];
  }
  if (state === "RUNNING") {
    return ["Pause", "Stop"];
  }
  if (state !== "PAUSED") {
    return ["Start"];
  }
  return hints.includes("There is currently no replica running this stream")
    ? ["Stop"]
    : ["Resume", "Stop"];
}

/**
 * What to ask before an action that delivers records a second time.
 * @param {Job} job
 * @param {Action} action
 */
export function questionBefore({ name, row, state }, action) {
  const repeats = action === "Start" && state === "FINISHED" && !isSink(row) && row.mode === "load";
  return repeats ? `${name} has finished. Copy everything again?` : null;
}

/**
 * The failing first, then by name.
 * @param {Job} one
 * @param {Job} other
 */
export function byUrgency(one, other) {
  return Number(other.failing) - Number(one.failing) || (one.name < other.name ? -1 : 1);
}
