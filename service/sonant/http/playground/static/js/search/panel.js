// The Search panel.
import * as api from "../api.js";
import { byId, clock, element, percent } from "../dom.js";
import { onFile } from "../files.js";
import { Task } from "../task.js";

const LIMIT = 20;
const [panel, form, list, status] = ["search", "search-form", "hits", "search-status"].map(byId);

const searching = new Task(panel, (running) => list.setAttribute("aria-busy", running));
const playing = new Task(panel);

function search(body, subject) {
  playing.stop();
  searching.run(async (signal) => {
    status.textContent = "Searching…";
    let hits = [];
    try {
      ({ hits } = await api.json("search", { body, signal }));
    } finally {
      if (!signal.aborted) {
        list.replaceChildren(...hits.map(row));
        status.textContent = "";
      }
    }
    status.textContent = hits.length ? `Closest to ${subject}` : "The index holds no sounds.";
  });
}

function row(hit) {
  const [name, folder] = hit.path.split("/").reverse();
  const span = `${clock(hit.start)}–${clock(hit.end)}`;
  const button = element("button", { className: "play", ariaLabel: `Play ${name}, ${span}`, ariaPressed: "false" });
  button.onclick = () => (button.ariaPressed === "true" ? playing.stop() : playing.run((signal) => play(hit, button, signal)));
  const details = element("span", { className: "status" }, folder ? `${span} in ${folder}` : span);
  return element(
    "li",
    {},
    button,
    element("div", { className: "hit", title: hit.path }, element("span", {}, name), details),
    element("span", { className: "match", style: `--share: ${percent(Math.max(0, hit.score))}` }),
    element("span", { className: "figure", title: "Cosine similarity" }, hit.score.toFixed(2)),
  );
}

async function play({ path, start, end }, button, signal) {
  const audio = new Audio();
  button.ariaPressed = "true";
  signal.addEventListener("abort", () => {
    audio.pause();
    URL.revokeObjectURL(audio.src);
    button.ariaPressed = "false";
  });
  // Fetched, since an audio element cannot send the API key.
  audio.src = URL.createObjectURL(await api.blob(`search/audio?${new URLSearchParams({ path, start, end })}`, { signal }));
  await audio.play();
  await new Promise((resolve) => (audio.onpause = resolve));
}

export function showWhetherIndexed(indexed) {
  form.hidden = !indexed;
  byId("no-index").hidden = indexed;
}

export function setUpSearch() {
  form.onsubmit = (event) => {
    event.preventDefault();
    search({ text: byId("query").value, limit: LIMIT }, `“${byId("query").value}”`);
  };
  onFile(panel, byId("choose-example"), byId("example-file"), (file) => search(api.soundForm(file, { limit: LIMIT }), file.name));
}
