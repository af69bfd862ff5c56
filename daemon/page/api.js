// Requests to the daemon. Paths are relative, so the page works under a proxy's prefix.

const TOKEN_KEY = "sinkd.token";
const ANSWER_PATIENCE_MS = 4000;
/** A pause or a stop is answered only once it is in force. */
const COMMAND_PATIENCE_MS = 60_000;
/** The daemon sends a comment every 5 s on a stream that has nothing to say. */
const SILENCE_PATIENCE_MS = 15_000;

/** Why a request came to nothing. */
export class Failure extends Error {
  /**
   * @param {Refusal} refusal
   * @param {number} status 0 if no answer came.
   */
  constructor({ error, hints = [] }, status = 0) {
    super(error);
    this.hints = hints;
    this.status = status;
  }
}

export const token = {
  get: () => sessionStorage.getItem(TOKEN_KEY),
  set: (/** @type {string} */ value) => sessionStorage.setItem(TOKEN_KEY, value),
  forget: () => sessionStorage.removeItem(TOKEN_KEY),
};

/** @param {string} path */
export function get(path) {
  return exchange("GET", path, ANSWER_PATIENCE_MS);
}

/** @param {string} path */
export function post(path) {
  return exchange("POST", path, COMMAND_PATIENCE_MS);
}

/**
 * Yields server-sent events as they come, each time all that have arrived, until the stream ends,
 * falls silent or is aborted. EventSource cannot send the token.
 * @param {string} path
 * @param {AbortController} connection
 * @returns {AsyncGenerator<any[]>}
 */
export async function* events(path, connection) {
  const watch = () => setTimeout(() => connection.abort(), SILENCE_PATIENCE_MS);
  let watchdog = watch();
  try {
    const response = await send("GET", path, connection.signal);
    const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
    let unfinished = "";
    for (let chunk; (chunk = (await reader?.read())?.value) !== undefined;) {
      clearTimeout(watchdog);
      watchdog = watch();
      const lines = (unfinished + chunk).split("\n");
      unfinished = lines.pop() ?? "";
      const data = lines.filter((line) => line.startsWith("data:"));
      yield data.map((line) => JSON.parse(line.slice("data:".length)));
    }
  } finally {
    clearTimeout(watchdog);
  }
}

/**
 * @param {string} method
 * @param {string} path
 * @param {number} patienceMs
 * @returns {Promise<any>} Rejects only with a Failure.
 */
async function exchange(method, path, patienceMs) {
  const request = new AbortController();
  const timer = setTimeout(() => request.abort(), patienceMs);
  try {
    return await (await send(method, path, request.signal)).json();
  } catch (error) {
    if (error instanceof Failure) {
      throw error;
    }
    const silence = `no answer within ${patienceMs / 1000} s`;
    throw new Failure({ error: request.signal.aborted ? silence : "the connection failed" });
  } finally {
    clearTimeout(timer);
  }
}

/**
 * @param {string} method
 * @param {string} path
 * @param {AbortSignal} signal
 */
async function send(method, path, signal) {
  const response = await fetch(path, { method, signal, headers: credentials() });
  if (!response.ok) {
    const body = await response.json().catch(() => null); // A proxy's error is no JSON of ours.
    const refusal = typeof body?.error === "string" ? body : { error: `HTTP ${response.status}` };
    throw new Failure(refusal, response.status);
  }
  return response;
}

/** @returns {Record<string, string>} */
function credentials() {
  // A header takes bytes, one to a character.
  const bytes = String.fromCharCode(...new TextEncoder().encode(token.get() ?? ""));
  return bytes ? { Authorization: `Bearer ${bytes}` } : {};
}
