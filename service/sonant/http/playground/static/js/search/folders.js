// The folder filter. Folders are named from the top of the library down.
import * as api from "../api.js";
import { byId } from "../dom.js";
import { Task } from "../task.js";

const field = byId("under");
const listing = new Task(byId("search"));
let top;
let offeredUnder = null;

async function fetchTop(signal) {
  top = (await api.json("search/index", { signal })).folder?.replace(/\/?$/, "/");
}

/** Await it before `inLibrary` and `chosenFolder`. */
export const findLibrary = (signal) => top ?? fetchTop(signal);

export const inLibrary = (path) => (top && path.startsWith(top) ? path.slice(top.length) : path);

/** The server would try a relative name in its own working folder first. */
const absolute = (folder) => (folder.startsWith("/") || !top ? folder : top + folder);

export const chosenFolder = () => (field.value.trim() ? absolute(field.value.trim()) : undefined);

/** A large library has more folders than one answer holds, so each typed slash asks for those below it. */
function offerFolders() {
  const parent = field.value.slice(0, field.value.lastIndexOf("/") + 1).trim();
  if (parent === offeredUnder) return listing.stop();
  listing.runInBackground(async (signal) => {
    if (offeredUnder === null) await fetchTop(signal);
    const { folders } = await api.json(`search/folders?${new URLSearchParams({ under: absolute(parent) })}`, { signal });
    field.list.replaceChildren(...folders.map((folder) => new Option("", inLibrary(folder))));
    offeredUnder = parent;
  });
}

export function setUpFolders() {
  field.oninput = offerFolders;
  field.onfocus = () => {
    offeredUnder = null; // the index may have changed since the last time
    offerFolders();
  };
}
