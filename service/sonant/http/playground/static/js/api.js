// Requests to the server. Paths are relative, so that the page works under a proxy's prefix.
import { askForKey, authorization } from "./key.js";

/** Fires "authorized" when the user has entered a key. */
export const events = new EventTarget();

/** GET without a body; else POST, of a FormData as it is and of anything else as JSON. */
export async function request(path, { body, signal, accept = "*/*" } = {}) {
  const headers = { Accept: accept, ...authorization() };
  const options = { method: body ? "POST" : "GET", headers, body, signal };
  if (body && !(body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    options.body = JSON.stringify(body);
  }
  const response = await fetch(path, options).catch(() => {
    throw new Error("The server does not answer. Is `sonant serve` still running?");
  });
  if (response.ok) return response;
  if (response.status === 401 && (await askForKey())) {
    const answer = await request(path, { body, signal, accept });
    events.dispatchEvent(new Event("authorized"));
    return answer;
  }
  const failure = await response.json().catch(() => null);
  throw new Error(failure?.error?.message ?? `The server answered ${response.status} ${response.statusText}.`);
}

function brokeOff() {
  throw new Error("The server's answer broke off before its end.");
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

/** A multipart form of a sound and other fields. A list is sent as the field repeated. */
export function soundForm(file, fields) {
  const form = new FormData();
  form.append("file", file);
  for (const [name, values] of Object.entries(fields)) {
    for (const value of [values].flat()) form.append(name, value);
  }
  return form;
}
