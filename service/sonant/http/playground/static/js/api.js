// Requests to the server. Paths are relative, so that the page works under a proxy's prefix.
import { checkReadable } from "./files.js";
import { askForKey, authorization } from "./key.js";

const SLOW_MS = 1000;
const HEALTH_TIMEOUT_MS = 5000;

/**
 * Fires "authorized" when the user has entered a key, "waiting" each second that a request goes unanswered,
 * "failed" when a connection breaks, and "prepared" when the server has fetched and built its models or has come back.
 */
export const events = new EventTarget();

export class BrokeOff extends Error {
  message = "The server's answer broke off before its end.";
}

/** The server could not use what it was sent. */
export class Refused extends Error {}

/** GET without a body; else POST, of a FormData as it is and of anything else as JSON. */
export async function request(path, { body, signal, accept = "*/*" } = {}) {
  const headers = { Accept: accept, ...authorization() };
  const options = { method: body ? "POST" : "GET", headers, body, signal };
  if (body && !(body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    options.body = JSON.stringify(body);
  }
  const files = body instanceof FormData ? [...body.values()].filter((value) => value instanceof File) : [];
  if (files.length) await Promise.all(files.map(checkReadable));
  const waiting = setInterval(() => events.dispatchEvent(new Event("waiting")), SLOW_MS);
  const response = await fetch(path, options)
    .finally(() => clearInterval(waiting))
    .catch(() => explainFailure(files, signal));
  if (response.ok) return response;
  if (response.status === 401) {
    if (!(await askForKey())) throw new Error("This server needs its API key. The page asks for it at your next request.");
    const answer = await request(path, { body, signal, accept });
    events.dispatchEvent(new Event("authorized"));
    return answer;
  }
  const failure = await response.json().catch(() => null);
  const Failure = [400, 413].includes(response.status) ? Refused : Error;
  throw new Failure(failure?.error?.message ?? `The server answered ${response.status} ${response.statusText}.`);
}

/** A failed fetch gives no reason, so each cause is tried in turn. */
async function explainFailure(files, signal) {
  signal?.throwIfAborted();
  events.dispatchEvent(new Event("failed"));
  await Promise.all(files.map(checkReadable));
  if (!(await health())) throw new Error("The server does not answer. Is `sonant serve` still running?");
  const hint = files.length ? ", and if it breaks again, with a smaller file" : "";
  throw new Error(`The connection broke before the server answered. Try again${hint}.`);
}

/** The server's state, or null if it does not answer. */
export const health = () =>
  fetch("health", { signal: AbortSignal.timeout(HEALTH_TIMEOUT_MS) }).then((response) => (response.ok ? response.json() : null)).catch(() => null);

export function brokeOff() {
  events.dispatchEvent(new Event("failed"));
  throw new BrokeOff();
}

export const json = async (path, options) => (await request(path, options)).json().catch(brokeOff);

export const blob = async (path, options) => (await request(path, options)).blob().catch(brokeOff);

/** Each line of an NDJSON answer, as it arrives. */
export async function* lines(path, options) {
  const response = await request(path, { ...options, accept: "application/x-ndjson" });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (;;) {
    const { value, done } = await reader.read().catch(brokeOff);
    if (done) break;
    const texts = (unfinished + value).split("\n");
    unfinished = texts.pop();
    for (const line of texts.map((text) => JSON.parse(text))) {
      if (line.error) throw new Error(line.error.message);
      yield line;
    }
  }
  if (unfinished) brokeOff();
}

/** A multipart form. A list is sent as the field repeated. */
export function form(fields) {
  const form = new FormData();
  for (const [name, values] of Object.entries(fields)) {
    for (const value of [values].flat()) form.append(name, value);
  }
  return form;
}
