// Keeps what the page knows up to date, and draws it whenever that changes.

import { Archive } from "./archive.js";
import { draw } from "./dom.js";
import { Log } from "./log.js";
import { Monitor } from "./monitor.js";
import { WHOLE_LOG, pageView, titleOf } from "./page_view.js";

/** @typedef {typeof page} Page */

const REFRESH_INTERVAL_MS = 1000;

const page = {
  monitor: new Monitor(redraw),
  archive: new Archive(),
  log: new Log(redraw),
  /** The job whose detail is open, or WHOLE_LOG. It is the address's fragment, to be linked to. */
  opened: location.hash.slice(1),
  filter: "",

  /** @param {string} name */
  toggle(name) {
    page.opened = page.opened === name ? "" : name;
    history.replaceState(null, "", page.opened ? `#${name}` : location.pathname);
    redraw();
    refreshArchive();
  },

  /** @param {string} filter */
  narrow(filter) {
    page.filter = filter;
    redraw();
  },
};

let drawDue = false;
let linkFollowed = false;

function redraw() {
  if (!drawDue) {
    drawDue = true;
    setTimeout(drawNow);
  }
}

function drawNow() {
  drawDue = false;
  const focusedJob = document.activeElement?.closest("article");
  document.title = titleOf(page.monitor);
  draw(document.body, pageView(page));
  if (focusedJob && document.activeElement === document.body) {
    focusedJob.querySelector("a")?.focus({ preventScroll: true }); // Its button has gone.
  }
  if (!linkFollowed && page.monitor.contact === "live") {
    linkFollowed = true;
    document.getElementById(page.opened)?.scrollIntoView();
  }
}

/** @param {import("./jobs.js").Job} job */
function isNearTheScreen({ name }) {
  const box = document.getElementById(name)?.getBoundingClientRect();
  return box !== undefined && box.bottom > -innerHeight / 2 && box.top < innerHeight * 1.5;
}

async function refreshArchive() {
  const { monitor, archive, log } = page;
  const watched = monitor.contact === "live" && !document.hidden;
  const opened = monitor.jobs.find((job) => job.name === page.opened);
  if (watched && (opened || page.opened === WHOLE_LOG)) {
    log.follow(opened?.name ?? "");
  } else {
    log.hangUp();
  }
  if (watched) {
    await archive.refresh(monitor.jobs, monitor.jobs.filter(isNearTheScreen), opened);
    redraw();
  }
}

/** @param {() => Promise<void>} work */
async function repeat(work) {
  for (;;) {
    await work().catch(reportError);
    await new Promise((resolve) => setTimeout(resolve, REFRESH_INTERVAL_MS));
  }
}

addEventListener("hashchange", () => {
  page.opened = location.hash.slice(1);
  redraw();
});
// A hidden tab's timers may have slept for a minute.
document.addEventListener("visibilitychange", () => page.monitor.refresh());

drawNow();
repeat(() => page.monitor.refresh());
repeat(refreshArchive);
