// The API key: asked for when the server wants one, and kept for as long as the tab is open.
import { byId } from "./dom.js";

const STORED_AS = "sonant-api-key";
let asking = null;

export function authorization() {
  const key = sessionStorage.getItem(STORED_AS);
  return key ? { Authorization: `Bearer ${key}` } : {};
}

/** Resolves to whether a key was given. Requests refused together share one question. */
export function askForKey() {
  asking ??= new Promise((resolve) => {
    const dialog = byId("key-dialog");
    byId("key-refused").hidden = !sessionStorage.getItem(STORED_AS);
    byId("key").value = dialog.returnValue = "";
    dialog.onclose = () => {
      if (dialog.returnValue) sessionStorage.setItem(STORED_AS, byId("key").value.trim());
      asking = null;
      resolve(Boolean(dialog.returnValue));
    };
    dialog.showModal();
  });
  return asking;
}
