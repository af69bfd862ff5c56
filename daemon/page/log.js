// Follows one log at a time: a browser allows only six connections to a host, over all its tabs.

import { events } from "./api.js";
import { counted, timeText } from "./format.js";

/** @typedef {LogLine & {serial: number}} Line */

const LINES_KEPT = 300;

export class Log {
  /** @type {Line[]} */
  #lines = [];
  /** @type {string | null} */
  #name = null;
  /** @type {AbortController | null} */
  #connection = null;
  #serial = 0;

  /** @param {() => void} changed */
  constructor(changed) {
    this.changed = changed;
  }

  /**
   * Does nothing if it follows that log already, and connects again if the stream has ended.
   * @param {string} name A job's, or empty for the whole daemon's.
   */
  follow(name) {
    if (name !== this.#name) {
      this.hangUp();
      this.#name = name;
      this.#lines = [];
    }
    if (!this.#connection || this.#connection.signal.aborted) {
      const connection = (this.#connection = new AbortController());
      const abort = () => connection.abort();
      this.#read(name, connection).then(abort, abort);
    }
  }

  /** @param {string} name */
  linesOf(name) {
    return name === this.#name ? this.#lines : [];
  }

  hangUp() {
    this.#connection?.abort();
  }

  /**
   * @param {string} name
   * @param {AbortController} connection
   */
  async #read(name, connection) {
    const path = `logs?tail=${LINES_KEPT}${name && `&name=${name}`}`;
    let resumed = false;
    for await (const news of events(path, connection)) {
      const arrived = news.map(lineOf);
      const [first] = arrived;
      if (!first || connection.signal.aborted) {
        continue;
      }
      // A stream begins with the recent lines. Older ones stay: a restart has forgotten them.
      const kept = resumed ? this.#lines : this.#lines.filter(({ time }) => time < first.time);
      const added = arrived.map((line) => ({ ...line, serial: ++this.#serial }));
      this.#lines = [...kept, ...added].slice(-LINES_KEPT);
      resumed = true;
      this.changed();
    }
  }
}

/**
 * A follower that has fallen behind is told so, in the place of what it missed.
 * @param {LogLine | Behind} event
 * @returns {LogLine}
 */
function lineOf(event) {
  if (!("missed" in event)) {
    return event;
  }
  const message = `The page fell behind, and missed up to ${counted(event.missed, "line")} here.`;
  return { time: timeText(Date.now()), level: "warning", name: null, message };
}
