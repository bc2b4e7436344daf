// The list of the files that hold the same sound.
import * as api from "../api.js";
import { byId, element } from "../dom.js";
import { Task } from "../task.js";
import { findLibrary, inLibrary } from "./folders.js";

const MOST_SHOWN = 500;
const [button, list, status] = ["find-duplicates", "duplicates", "duplicates-status"].map(byId);
const comparing = new Task(byId("search"), (running) => list.setAttribute("aria-busy", running));

const line = (path, note) => element("p", { title: path }, inLibrary(path), element("span", { className: "status" }, note));

const group = ({ files }) =>
  element("li", {}, ...files.flatMap(([first, ...copies], number) => [line(first, number ? " (same sound)" : ""), ...copies.map((copy) => line(copy, " (its copy)"))]));

export function setUpDuplicates() {
  button.onclick = () =>
    comparing.run(async (signal) => {
      status.textContent = "Comparing the files…";
      try {
        await findLibrary(signal);
        const { duplicates } = await api.json("search/duplicates", { signal });
        list.replaceChildren(...duplicates.slice(0, MOST_SHOWN).map(group));
        const shown = duplicates.length > MOST_SHOWN ? `, of which the first ${MOST_SHOWN} are shown` : "";
        status.textContent = `Sounds with duplicates: ${duplicates.length.toLocaleString("en")}${shown}`;
      } catch (error) {
        signal.throwIfAborted();
        status.textContent = "";
        throw error;
      }
    });
}
