// The whole page: its header, what it says of the daemon, and the lists of jobs.

import { token } from "./api.js";
import { logView } from "./detail_view.js";
import { h } from "./dom.js";
import { moment } from "./format.js";
import { jobView, opener } from "./job_view.js";
import { isSink } from "./jobs.js";
import { hintNotes, note, withCode } from "./notes_view.js";
import { overview } from "./overview_view.js";

/**
 * @typedef {import("./main.js").Page} Page
 * @typedef {import("./monitor.js").Monitor} Monitor
 * @typedef {import("./jobs.js").Job} Job
 */

/** No job's name has a dot. */
export const WHOLE_LOG = "sinkd.log";
const JOBS_WORTH_A_FILTER = 10;
const CONTACTS = { connecting: "Connecting", live: "Live", lost: "Offline", locked: "Locked" };
const FIRST_SINK = `sinks:
  app_logs:
    from: {files: ["/var/log/app/*.log"]}
    into: {directory: /var/lib/sinkd/archive}`;

/** @param {Monitor} monitor */
export function titleOf({ contact, jobs, health }) {
  const failing = jobs.filter((job) => job.failing).length;
  const news = contact === "lost" ? "Connection lost" : failing > 0 && `${failing} failing`;
  return [news, health?.node, "sinkd"].filter(Boolean).join(" · ");
}

/** @param {Page} page */
export function pageView(page) {
  const { monitor } = page;
  return [
    header(page),
    h("div.alarm", { role: "alert" }, monitor.contact === "lost" && lossNotice(monitor)),
    h(
      "main",
      { "data-contact": monitor.contact },
      monitor.contact === "locked" && tokenForm(monitor),
      monitor.health && [
        daemonNotes(page),
        ...(monitor.jobs.length > 0 ? [overview(monitor), ...lists(page)] : [emptyState()]),
        wholeLog(page),
      ],
    ),
  ];
}

/** @param {Page} page */
function header({ monitor }) {
  const { contact, health } = monitor;
  return h(
    "header",
    {},
    h("img", { src: "page/icon.svg", alt: "", width: 28, height: 28 }),
    h("h1", {}, "sinkd"),
    h("span.node", {}, health && `${health.node} · ${health.version}`),
    contact === "live" &&
      !monitor.mayAct &&
      h("span.tag", { title: "Set api.token to act from this page." }, "Read-only"),
    h("span.contact", { "data-contact": contact }, CONTACTS[contact]),
    contact !== "locked" &&
      token.get() !== null &&
      h("button", { onclick: () => monitor.lock() }, "Sign out"),
  );
}

/** @param {Monitor} monitor */
function lossNotice({ failure, time }) {
  return h(
    "p",
    {},
    h("strong", {}, "Connection lost: the daemon is unreachable"),
    ` (${failure?.message}). `,
    failure?.hints.map((hint) => `${hint} `),
    time > 0 && `All below is as of ${moment(time)}. `,
    "Trying to reconnect.",
  );
}

/** @param {Monitor} monitor */
function tokenForm(monitor) {
  /** @param {SubmitEvent & {target: HTMLFormElement}} event */
  const onsubmit = (event) => {
    event.preventDefault();
    monitor.unlock(event.target.querySelector("input")?.value.trim() ?? "");
    event.target.reset();
  };
  return h(
    "form.panel.welcome",
    { onsubmit },
    h("h2", {}, "This daemon needs its token"),
    h(
      "p",
      {},
      "It is ",
      h("code", {}, "api.token"),
      " in the configuration. Only this tab keeps it.",
    ),
    h("label", { for: "api.token" }, "Token"),
    h("input", {
      id: "api.token",
      type: "password",
      required: "",
      autofocus: "",
      autocomplete: "current-password",
      maxlength: 4096,
      pattern: "[^\\x00-\\x1f\\x7f]+",
    }),
    h("p.wrong", { role: "alert" }, monitor.failure && "Wrong token: the daemon refused it."),
    h("button.primary", { type: "submit" }, "Sign in"),
  );
}

/** @param {Page} page */
function daemonNotes({ monitor: { health }, archive }) {
  const notes = [
    ...(health?.error ? [note("degraded", "bad", health.error), ...hintNotes(health.hints)] : []),
    ...archive.leavings.map(({ warning }) => note("left behind", "held", withCode(warning))),
  ];
  return notes.length > 0 && h("dl.panel.notes", {}, notes);
}

function emptyState() {
  return h(
    "section.panel.welcome",
    {},
    h("h2", {}, "No sinks or streams yet"),
    h("p", {}, "Add one to ", h("code", {}, "sinkd.yaml"), ", for example:"),
    h("pre", {}, FIRST_SINK),
    h("p", {}, "Then run ", h("code", {}, "sinkd reload"), ", and it appears here."),
  );
}

/** @param {Page} page */
function lists(page) {
  const { jobs } = page.monitor;
  const wanted = page.filter.trim().toLowerCase();
  const shown = jobs.filter(({ name, state }) => `${name} ${state}`.toLowerCase().includes(wanted));
  return [
    (jobs.length > JOBS_WORTH_A_FILTER || page.filter !== "") &&
      h("input.filter", {
        type: "search",
        placeholder: "Filter by name or state",
        "aria-label": "Filter by name or state",
        oninput: (event) => page.narrow(event.target.value),
      }),
    list(
      page,
      "Sinks",
      shown.filter(({ row }) => isSink(row)),
    ),
    list(
      page,
      "Streams",
      shown.filter(({ row }) => !isSink(row)),
    ),
    shown.length === 0 && h("p.quiet", {}, "Nothing matches the filter."),
  ];
}

/**
 * @param {Page} page
 * @param {string} title
 * @param {Job[]} jobs
 */
function list(page, title, jobs) {
  const rows = jobs.map((job) => jobView(page, job));
  return (
    rows.length > 0 && h("section", { key: title }, h("h2", {}, title), h("div.panel", {}, rows))
  );
}

/** @param {Page} page */
function wholeLog(page) {
  return h(
    "section",
    { id: WHOLE_LOG },
    h("h2", {}, opener(page, WHOLE_LOG, "The daemon's log")),
    page.opened === WHOLE_LOG && logView(page.log.linesOf(""), { named: true }),
  );
}
