// The daemon's present state, and whether the page still knows it.

import { Failure, get, post, token } from "./api.js";
import { byUrgency, isUnderWay, sinkOf, streamOf } from "./jobs.js";

/**
 * @typedef {import("./jobs.js").Job} Job
 * @typedef {{time: number, rate: number, lag: number}} Sample
 */

export const CHART_SPAN_MS = 120_000;

export class Monitor {
  /** @type {"connecting" | "live" | "lost" | "locked"} */
  contact = "connecting";
  /** @type {Failure | null} Why contact is lost, or why the token was refused. */
  failure = null;
  /** When all that follows was true. */
  time = 0;
  /** @type {Health | null} */
  health = null;
  mayAct = false;
  /** @type {Job[]} */
  jobs = [];
  /** @type {Sample[]} Of all jobs together. */
  totals = [];
  /** @type {Map<string, Sample[]>} By job. */
  samples = new Map();
  /** @type {Set<string>} The jobs with a command under way. */
  commanded = new Set();
  /** @type {Map<string, {action: string, failure: Failure}>} Jobs whose last command failed. */
  refusals = new Map();

  #asked = 0;
  #answered = 0;

  /** @param {() => void} changed */
  constructor(changed) {
    this.changed = changed;
  }

  async refresh() {
    if (this.contact === "locked" && token.get() === null) {
      return;
    }
    const serial = ++this.#asked;
    const answer = await survey().catch((/** @type {Failure} */ failure) => failure);
    if (serial < this.#answered) {
      return;
    }
    this.#answered = serial;
    if (!(answer instanceof Failure)) {
      this.#take(answer);
    } else if (answer.status === 401) {
      this.lock(token.get() === null ? null : answer);
    } else {
      this.contact = "lost";
      this.failure = answer;
    }
    this.changed();
  }

  /**
   * Forgets the token, and what it gave access to.
   * @param {Failure | null} refusal
   */
  lock(refusal = null) {
    token.forget();
    this.#answered = ++this.#asked;
    this.contact = "locked";
    this.failure = refusal;
    this.health = null;
    this.jobs = [];
    this.changed();
  }

  /** @param {string} secret */
  unlock(secret) {
    token.set(secret);
    this.#answered = ++this.#asked;
    return this.refresh();
  }

  /**
   * @param {Job} job
   * @param {import("./jobs.js").Action} action
   */
  async command({ name, path }, action) {
    if (this.commanded.has(name)) {
      return;
    }
    this.commanded.add(name);
    this.dismiss(name);
    await post(`${path}/${action.toLowerCase()}`).catch((failure) =>
      this.refusals.set(name, { action, failure }),
    );
    await this.refresh();
    this.commanded.delete(name);
    this.changed();
  }

  /** @param {string} name */
  dismiss(name) {
    this.refusals.delete(name);
    this.changed();
  }

  /** @param {Awaited<ReturnType<typeof survey>>} answer */
  #take({ access, health, sinks, streams }) {
    const before = new Map(this.jobs.map((job) => [job.name, job]));
    this.contact = "live";
    this.failure = null;
    this.time = Date.now();
    this.health = health;
    this.mayAct = access.may_act;
    this.jobs = [
      ...sinks.map((row) => sinkOf(row, before.get(row.name))),
      ...streams.map(streamOf),
    ];
    this.jobs.sort(byUrgency);
    this.totals = this.#extended(this.totals, this.jobs);
    this.samples = new Map(
      this.jobs.map((job) => [job.name, this.#extended(this.samples.get(job.name) ?? [], [job])]),
    );
  }

  /**
   * @param {Sample[]} samples
   * @param {Job[]} jobs
   */
  #extended(samples, jobs) {
    const sum = { time: this.time, rate: 0, lag: 0 };
    for (const { row } of jobs.filter(isUnderWay)) {
      sum.rate += row.rate;
      sum.lag += row.lag_bytes;
    }
    return [...samples.filter(({ time }) => time >= this.time - CHART_SPAN_MS), sum];
  }
}

async function survey() {
  // First and alone, so that a wrong token costs one refusal.
  /** @type {{may_act: boolean}} */
  const access = await get("access");
  /** @type {[Health, SinkRow[], StreamRow[]]} */
  const [health, sinks, streams] = await Promise.all([get("health"), get("sinks"), get("streams")]);
  return { access, health, sinks, streams };
}
