// States: one as a badge, and a job's past ones as a timeline and as a list.

import { HISTORY_LIMIT } from "./archive.js";
import { h } from "./dom.js";
import { duration, moment } from "./format.js";
import { toneOf } from "./jobs.js";

/** @typedef {import("./archive.js").Transition} Transition */

/**
 * @param {string} state
 * @param {string} prefix
 */
export function badge(state, prefix = "") {
  return h("span.badge", { "data-tone": toneOf(state) }, prefix + state);
}

/**
 * Each state is as wide as it lasted, but never too thin to see.
 * @param {Transition[]} history
 * @param {number} now
 */
export function timeline(history, now) {
  return h(
    "div.timeline",
    { role: "img", "aria-label": "Timeline of its history" },
    spansOf(history, now).map(({ state, from, lasted }) =>
      h("span", {
        "data-tone": toneOf(state),
        "--lasted": lasted + 1,
        title: `${state} from ${moment(from)}`,
      }),
    ),
  );
}

/**
 * @param {Transition[]} history
 * @param {number} now
 */
export function historyView(history, now) {
  const states = [...new Set(history.map(({ state }) => state))];
  const key = states.map((state) =>
    h("span", {}, h("span.swatch", { "data-tone": toneOf(state) }), state),
  );
  return h(
    "section.history",
    {},
    h(
      "h4.label",
      {},
      history.length < HISTORY_LIMIT ? "History" : `History, the last ${HISTORY_LIMIT}`,
    ),
    timeline(history, now),
    h(
      "p.axis",
      {},
      h("span", {}, moment(history[0]?.from ?? now)),
      h("span.key", {}, key),
      h("span", {}, moment(now)),
    ),
    h(
      "ol.scroll",
      { tabindex: 0, "aria-label": "History" },
      spansOf(history, now).reverse().map(entry),
    ),
  );
}

/** @param {ReturnType<typeof spansOf>[number]} span */
function entry({ state, from, lasted, row }) {
  const advice = [row.details?.note, ...(row.details?.hints ?? [])].filter(Boolean).join(" ");
  return h(
    "li",
    { key: row.seq },
    h("time", { title: row.occurred_at }, moment(from)),
    h("span.was", {}, badge(state)),
    h("span.quiet.lasted", {}, duration(lasted)),
    h("div.causes", {}, row.error && h("p", {}, row.error), advice && h("p.quiet", {}, advice)),
  );
}

/**
 * Whether the transition at `index` begins a retry that ended in the error before it.
 * @param {Transition[]} history
 * @param {number} index
 */
function isVainRetry(history, index) {
  const [before, retry, after] = [history[index - 1], history[index], history[index + 1]];
  return (
    retry?.state === "starting" &&
    before?.state === "stalled" &&
    after?.state === "stalled" &&
    before.row.error === after.row.error
  );
}

/**
 * A stall is one span, however often it was retried.
 * @param {Transition[]} history
 * @param {number} now
 */
function spansOf(history, now) {
  const changes = history.filter(
    (_, index) => !isVainRetry(history, index) && !isVainRetry(history, index - 1),
  );
  return changes.map((transition, index) => ({
    ...transition,
    lasted: Math.max(0, (changes[index + 1]?.from ?? now) - transition.from),
  }));
}
