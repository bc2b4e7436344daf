// The Search panel.
import * as api from "../api.js";
import { byId, element, percent, saveAs, span } from "../dom.js";
import { onFiles } from "../files.js";
import { playButton } from "../speaker.js";
import { Task, showProblem } from "../task.js";
import { setUpDuplicates } from "./duplicates.js";
import { chosenFolder, findLibrary, inLibrary, setUpFolders } from "./folders.js";

const LIMIT = 20;
const [panel, form, query, list, status] = ["search", "search-form", "query", "hits", "search-status"].map(byId);
const names = new Intl.ListFormat("en");
/** The files that are searched by, together with the words. */
let examples = [];

const searching = new Task(panel, (running) => list.setAttribute("aria-busy", running));

const saving = new Task(panel);

const given = (fields) => Object.fromEntries(Object.entries(fields).filter(([, value]) => value));
const chosenFilters = () => given({ under: chosenFolder(), min_duration: byId("min-duration").value, max_duration: byId("max-duration").value });

function showHits(hits, message = "") {
  list.querySelector("[aria-pressed=true]")?.click(); // its button is about to go
  list.replaceChildren(...hits.map(row));
  status.textContent = message;
}

function search() {
  const text = query.value.trim();
  if (!text && !examples.length) {
    searching.stop();
    showProblem(panel, "");
    return showHits([]);
  }
  const subject = names.format([...(text ? [`“${text}”`] : []), ...examples.map(({ name }) => name)]);
  searching.run(async (signal) => {
    status.textContent = "Searching…";
    try {
      await findLibrary(signal);
      const filters = chosenFilters();
      const fields = { ...filters, ...given({ by: byId("by").value }), text, limit: LIMIT };
      const { hits } = await api.json("search", { body: examples.length ? api.form({ ...fields, file: examples }) : fields, signal });
      const none = Object.keys(filters).length ? "No sound passes the filters." : `Nothing matches ${subject}.`;
      const some = hits.every(({ weak }) => weak) ? `Closest to ${subject}, but nothing matches well` : `Closest to ${subject}`;
      showHits(hits, hits.length ? some : none);
    } catch (error) {
      signal.throwIfAborted();
      showHits([]);
      // The server knows an example only by its number.
      throw new Error(error.message.replace(/^Example (\d+)/, (_, number) => examples[number - 1].name));
    }
  });
}

function row(hit) {
  const { path, start, end } = hit;
  const folders = inLibrary(path).split("/");
  const name = folders.pop();
  const excerpt = (signal, options) => api.blob(`search/audio?${new URLSearchParams({ path, start, end, ...options })}`, { signal });
  const save = element("button", { type: "button", className: "save", ariaLabel: `Save ${name}, ${span(hit)}` }, "Save");
  save.onclick = () => saving.run(async (signal) => saveAs(await excerpt(signal, { original: true }), `${name.replace(/\.[^.]*$/, "")}.wav`));
  const why = element("span", { className: "status matched" }, `${hit.weak ? "Weak match" : "Matches"} by ${names.format(hit.matched)}${hit.tag ? `: ${hit.tag}` : ""}`);
  const said = hit.sentence ? element("q", {}, hit.sentence) : "";
  const place = element("span", { className: "status" }, folders.length ? `${span(hit)} in ${folders.join("/")}` : span(hit));
  return element(
    "li",
    { className: hit.weak ? "weak" : "" },
    playButton(panel, `Play ${name}, ${span(hit)}`, excerpt),
    element("div", { className: "hit" }, element("span", { title: path }, name), said, place, why, copies(hit.copies)),
    element("span", { className: "match", style: `--share: ${percent(Math.min(1, Math.max(0, hit.score)))}` }),
    element("span", { className: "figure", title: "Score" }, hit.score.toFixed(2)),
    save,
  );
}

function copies(paths) {
  if (!paths.length) return "";
  const summary = element("summary", {}, paths.length === 1 ? "1 copy" : `${paths.length} copies`);
  return element("details", {}, summary, ...paths.map((path) => element("p", { className: "status", title: path }, inLibrary(path))));
}

function chip(example) {
  const remove = element("button", { type: "button", className: "remove", ariaLabel: `Remove ${example.name}` }, "×");
  remove.onclick = () => {
    useExamples(examples.filter((other) => other !== example));
    byId("choose-example").focus();
  };
  return element("li", {}, element("span", {}, example.name), remove);
}

function useExamples(files) {
  // A file that is chosen twice would count twice.
  examples = [...new Map(files.map((file) => [[file.name, file.size, file.lastModified].join("/"), file])).values()];
  query.required = !examples.length;
  byId("examples").replaceChildren(...examples.map(chip));
  search();
}

export function showWhetherIndexed(indexed) {
  form.hidden = byId("library-tools").hidden = !indexed;
  byId("no-index").hidden = indexed;
}

export function setUpSearch() {
  form.onsubmit = (event) => {
    event.preventDefault();
    search();
  };
  byId("filters").onchange = search;
  setUpFolders();
  setUpDuplicates();
  onFiles(panel, byId("choose-example"), byId("example-file"), (files) => useExamples([...examples, ...files]));
}
