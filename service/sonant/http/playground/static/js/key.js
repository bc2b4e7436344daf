// The API key, which the playground and the API reference share. It is kept for as long as the tab is open.
import { byId } from "./dom.js";
import { PREFIX, keep, recall } from "./storage.js";

// Every page at this address can use the channel, so there is none where Sonant has only a part of the address.
const otherTabs = PREFIX === "/" ? new BroadcastChannel("sonant-key") : null;
let asking = null;

const storedKey = () => recall("key");

export const storeKey = (key) => keep("key", key?.trim() ?? null);

export const authorization = () => (storedKey() ? { Authorization: `Bearer ${storedKey()}` } : {});

/** How a WebSocket carries the key. A subprotocol cannot hold brackets, which `encodeURIComponent` leaves. */
export function subprotocols() {
  if (!storedKey()) return [];
  const escaped = encodeURIComponent(storedKey()).replaceAll("(", "%28").replaceAll(")", "%29");
  return ["realtime", `openai-insecure-api-key.${escaped}`];
}

/** Other tabs forget it too, or they would hand it back at the next reload. */
export function forgetKey() {
  storeKey(null);
  otherTabs?.postMessage({ forget: true });
}

/** Calls `found` with this tab's key, or else with that of another open tab, if one has it. */
export function findKey(found) {
  if (storedKey()) return found(storedKey());
  otherTabs?.addEventListener("message", ({ data }) => data.key && !storedKey() && found(data.key));
  otherTabs?.postMessage({ wanted: true });
}

otherTabs?.addEventListener("message", ({ data }) => {
  if (data.wanted) otherTabs.postMessage({ key: storedKey() });
  if (data.forget) storeKey(null);
});

/** Resolves to whether a key was given. Requests refused together share one question. */
export function askForKey() {
  asking ??= new Promise((resolve) => {
    const dialog = byId("key-dialog");
    byId("key-refused").hidden = !storedKey();
    byId("key").value = dialog.returnValue = "";
    dialog.onclose = () => {
      if (dialog.returnValue) storeKey(byId("key").value);
      asking = null;
      resolve(Boolean(dialog.returnValue));
    };
    dialog.showModal();
  });
  return asking;
}
