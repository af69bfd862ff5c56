// Numbers, sizes, times and other people's text, as the page writes them.

const SIZE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB"];
const CONTROLS = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

const grouped = new Intl.NumberFormat("en");
const clock = new Intl.DateTimeFormat("en-GB", { timeStyle: "medium" });
// Swedish, for its ISO 8601 dates.
const calendar = new Intl.DateTimeFormat("sv", { dateStyle: "short", timeStyle: "medium" });

/** @param {number} count */
export function number(count) {
  return grouped.format(Math.round(count));
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} perSecond */
export function rate(perSecond) {
  return `${number(perSecond)}/s`;
}

/** @param {number} bytes */
export function size(bytes) {
  const unit = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), SIZE_UNITS.length - 1);
  return `${(bytes / 1024 ** unit).toFixed(unit === 0 ? 0 : 1)} ${SIZE_UNITS[unit]}`;
}

/** @param {number} milliseconds */
export function duration(milliseconds) {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (hours >= 24) {
    return `${Math.floor(hours / 24)}d ${hours % 24}h`;
  }
  if (hours > 0) {
    return `${hours}h ${minutes % 60}m`;
  }
  return minutes > 0 ? `${minutes}m ${seconds % 60}s` : `${seconds}s`;
}

/**
 * Milliseconds since 1970.
 * @param {string} text Such as `2026-09-11 21:25:14.616+00`.
 */
export function parseTime(text) {
  return Date.parse(`${text.replace(" ", "T")}:00`);
}

/**
 * The reverse of parseTime.
 * @param {number} time
 */
export function timeText(time) {
  return new Date(time).toISOString().replace("T", " ").replace("Z", "+00");
}

/**
 * In the browser's time zone, with the date unless that is today's.
 * @param {number} time
 */
export function moment(time) {
  const today = new Date(time).toDateString() === new Date().toDateString();
  return (today ? clock : calendar).format(time);
}

/**
 * Spells out the characters that would be invisible, or would reorder the text around them.
 * @param {string} text
 */
export function printable(text) {
  return text.replace(CONTROLS, (character) => {
    const code = character.charCodeAt(0).toString(16).padStart(2, "0");
    return code.length === 2 ? `\\x${code}` : `\\u${code}`;
  });
}
