// The API key, which the playground and the API reference share. It is kept for as long as the tab is open.
import { byId } from "./dom.js";
import { keep, recall } from "./storage.js";

const otherTabs = new BroadcastChannel("sonant-key");
let asking = null;

export const storedKey = () => recall("key");

export const storeKey = (key) => keep("key", key?.trim() ?? null);

export const authorization = () => (storedKey() ? { Authorization: `Bearer ${storedKey()}` } : {});

/** Resolves to this tab's key, or else to that of another open tab. With neither, it stays pending. */
export function findKey() {
  return storedKey() ?? new Promise((resolve) => {
    otherTabs.addEventListener("message", ({ data }) => data.key && resolve(data.key));
    otherTabs.postMessage({ wanted: true });
  });
}

otherTabs.onmessage = ({ data }) => data.wanted && otherTabs.postMessage({ key: storedKey() });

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
