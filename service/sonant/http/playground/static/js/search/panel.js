// The Search panel.
import * as api from "../api.js";
import { byId, element, percent, span } from "../dom.js";
import { onFiles } from "../files.js";
import { takeSpeaker } from "../speaker.js";
import { Task } from "../task.js";

const LIMIT = 20;
const [panel, form, query, list, status] = ["search", "search-form", "query", "hits", "search-status"].map(byId);
const FILTERS = { under: byId("under"), min_duration: byId("min-duration"), max_duration: byId("max-duration") };
const names = new Intl.ListFormat("en");
/** The files last searched by. They stand until words are typed, so that the filters can narrow their hits. */
let examples = [];
let libraryFolder;

const searching = new Task(panel, (running) => list.setAttribute("aria-busy", running));
const playing = new Task(panel);
const giveWay = () => playing.stop();

function chosenFilters() {
  const filled = Object.entries(FILTERS).filter(([, { value }]) => value.trim());
  return Object.fromEntries(filled.map(([name, field]) => [name, field.type === "number" ? field.valueAsNumber : field.value.trim()]));
}

function search() {
  const filters = chosenFilters();
  const fields = { ...filters, limit: LIMIT };
  const body = examples.length ? api.form({ ...fields, file: examples }) : { ...fields, text: query.value };
  const subject = examples.length ? names.format(examples.map(({ name }) => name)) : `“${query.value}”`;
  playing.stop();
  searching.run(async (signal) => {
    status.textContent = "Searching…";
    let hits = [];
    try {
      ({ hits } = await api.json("search", { body, signal }));
      libraryFolder ??= (await api.json("search/index", { signal })).folder;
    } finally {
      if (!signal.aborted) {
        list.replaceChildren(...hits.map(row));
        status.textContent = "";
      }
    }
    const none = Object.keys(filters).length && libraryFolder
      ? `No sound passes the filters. A folder is named from ${libraryFolder} down.`
      : "The index holds no sounds.";
    status.textContent = hits.length ? `Closest to ${subject}` : none;
  });
}

/** As the folder filter takes it. */
const inLibrary = (path) => (path.startsWith(`${libraryFolder}/`) ? path.slice(libraryFolder.length + 1) : path);

function row(hit) {
  const folders = inLibrary(hit.path).split("/");
  const name = folders.pop();
  const button = element("button", { className: "play", ariaLabel: `Play ${name}, ${span(hit)}`, ariaPressed: "false" });
  button.onclick = () => (button.ariaPressed === "true" ? playing.stop() : playing.run((signal) => play(hit, button, signal)));
  const place = element("span", { className: "status" }, folders.length ? `${span(hit)} in ${folders.join("/")}` : span(hit));
  return element(
    "li",
    {},
    button,
    element("div", { className: "hit" }, element("span", { title: hit.path }, name), place, copies(hit.copies)),
    element("span", { className: "match", style: `--share: ${percent(Math.max(0, hit.score))}` }),
    element("span", { className: "figure", title: "Cosine similarity" }, hit.score.toFixed(2)),
  );
}

function copies(paths) {
  if (!paths.length) return "";
  const summary = element("summary", {}, paths.length === 1 ? "1 copy" : `${paths.length} copies`);
  return element("details", {}, summary, ...paths.map((path) => element("p", { className: "status", title: path }, inLibrary(path))));
}

async function play({ path, start, end }, button, signal) {
  const audio = new Audio();
  audio.load(); // Safari lets an element play later only if it was used during the click
  takeSpeaker(giveWay);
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

function useExamples(files) {
  examples = files;
  query.required = !files.length;
}

export function setUpSearch() {
  form.onsubmit = (event) => {
    event.preventDefault();
    search();
  };
  query.oninput = () => useExamples([]);
  onFiles(panel, byId("choose-example"), byId("example-file"), (files) => {
    query.value = "";
    useExamples(files);
    form.requestSubmit();
  });
}
