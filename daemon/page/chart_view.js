// Throughput and lag over the last minutes.

import { h } from "./dom.js";
import { rate, size } from "./format.js";
import { CHART_SPAN_MS } from "./monitor.js";

/**
 * @typedef {import("./monitor.js").Sample} Sample
 * @typedef {keyof typeof MEASURES} Measure
 */

const MEASURES = {
  rate: { title: "Throughput", format: rate },
  lag: { title: "Lag", format: size },
};
/** Over a longer gap between samples the line breaks, rather than guess. */
const LONGEST_GAP_MS = 4000;
const HEADROOM = 1.15;

/**
 * The present value, and a chart with its scale.
 * @param {Measure} measure
 * @param {Sample[]} samples
 * @param {boolean} live
 */
export function chartPanel(measure, samples, live) {
  const { title, format } = MEASURES[measure];
  const present = samples.at(-1)?.[measure] ?? 0;
  return h(
    "figure",
    {},
    h("figcaption.label", {}, title),
    h("p.figure", {}, live ? format(present) : "–"),
    h("p.scale", {}, `${CHART_SPAN_MS / 60_000} min peak ${format(peakOf(measure, samples))}`),
    chart(measure, samples),
  );
}

/**
 * @param {Measure} measure
 * @param {Sample[]} samples
 */
export function chart(measure, samples) {
  const start = (samples.at(-1)?.time ?? 0) - CHART_SPAN_MS;
  const top = peakOf(measure, samples) * HEADROOM || 1;
  /** @param {Sample} sample */
  const point = (sample) =>
    [(sample.time - start) / CHART_SPAN_MS, 1 - sample[measure] / top].map((it) => it.toFixed(3));
  const lines = stretchesOf(samples).map((stretch) => stretch.map(point));
  const areas = lines.map((line) => `M${line[0]?.[0]},1 L${line.join(" ")} V1 Z`);
  return h(
    `svg.chart.${measure}`,
    {
      viewBox: "0 0 1 1",
      preserveAspectRatio: "none",
      role: "img",
      "aria-label": `${MEASURES[measure].title} chart`,
    },
    h("path.area", { d: areas.join(" ") }),
    h("path.line", { d: lines.map((line) => `M${line.join(" ")} h0`).join(" ") }),
  );
}

/**
 * @param {Measure} measure
 * @param {Sample[]} samples
 */
function peakOf(measure, samples) {
  return Math.max(0, ...samples.map((sample) => sample[measure]));
}

/** @param {Sample[]} samples */
function stretchesOf(samples) {
  /** @type {Sample[][]} */
  const stretches = [];
  let last = -Infinity;
  for (const sample of samples) {
    if (sample.time - last > LONGEST_GAP_MS) {
      stretches.push([]);
    }
    stretches.at(-1)?.push(sample);
    last = sample.time;
  }
  return stretches;
}
