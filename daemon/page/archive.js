// What costs the daemon more to answer, and so is asked for only while it is on the screen, or
// seldom: histories, statistics and leavings.

import { get } from "./api.js";
import { parseTime } from "./format.js";
import { isSink, isUnderWay } from "./jobs.js";

/**
 * @typedef {import("./jobs.js").Job} Job
 * @typedef {{state: string, from: number, row: HistoryRow}} Transition
 */

export const HISTORY_LIMIT = 100;
/** To find them, the daemon connects to the sources. */
const LEAVINGS_INTERVAL_MS = 60_000;

export class Archive {
  /** @type {Map<string, Transition[]>} By job, oldest first. */
  histories = new Map();
  /** @type {Map<string, SinkStatistics | TableStatistics[]>} By job. */
  statistics = new Map();
  /** @type {Leaving[]} */
  leavings = [];

  /** @type {Map<string, string>} For each path, the version of the answer that is held. */
  #versions = new Map();

  /**
   * Asks for one thing at a time. What fails is asked for again at the next call.
   * @param {Job[]} jobs
   * @param {Job[]} visible
   * @param {Job | undefined} opened
   */
  async refresh(jobs, visible, opened) {
    if (opened) {
      await this.#renew(`${opened.path}/stats`, `${Date.now()}`, (answer) =>
        this.statistics.set(opened.name, answer),
      );
    }
    for (const { name, path, state, since, row } of visible) {
      const history = `${path}/history?limit=${HISTORY_LIMIT}${isSink(row) ? "" : "&all=true"}`;
      await this.#renew(history, `${state} ${since} ${row.error}`, (rows) =>
        this.histories.set(name, rows.map(transitionOf)),
      );
    }
    const period = Math.floor(Date.now() / LEAVINGS_INTERVAL_MS);
    const active = jobs.filter(isUnderWay).map((job) => job.name);
    await this.#renew("leavings", `${period} ${active.sort()}`, (rows) => (this.leavings = rows));
  }

  /**
   * @param {string} path
   * @param {string} version
   * @param {(answer: any) => void} keep
   */
  async #renew(path, version, keep) {
    if (this.#versions.get(path) === version) {
      return;
    }
    const answer = await get(path).catch(() => null);
    if (answer !== null) {
      keep(answer);
      this.#versions.set(path, version);
    }
  }
}

/**
 * @param {HistoryRow} row
 * @returns {Transition}
 */
function transitionOf(row) {
  return { state: "status" in row ? row.status : row.state, from: parseTime(row.occurred_at), row };
}
