// The words of the recording that is shown. They are made only on request, since their model is a large download.
import * as api from "../api.js";
import { byId, clock, element, onToggle, saveAs } from "../dom.js";
import { Task } from "../task.js";

const LINGER_SECONDS = 0.5; // a word stays lit into the pause after it
const SEEK_ERROR_SECONDS = 0.005;
const OFFER = "Write down the words. The first time, the server downloads a model of 2.5 GB.";
const [box, button, status, saving] = ["transcript", "transcribe", "transcript-status", "transcript-saving"].map(byId);
let file = null;
/** In order of time, each with its `node`, and the index of its line's first word. */
let words = [];
let lit = null;
let tabStop = null;

const transcribing = new Task(byId("listen"), (running) => {
  button.textContent = running ? "Stop" : "Transcribe";
  if (!running && saving.hidden) status.textContent = words.length ? "This is only the start of the transcript." : OFFER;
});
const downloading = new Task(byId("listen"), (running) => (byId("save-transcript").textContent = running ? "Saving…" : "Save"));

function clear() {
  [words, lit, tabStop] = [[], null, null];
  box.replaceChildren();
  box.hidden = saving.hidden = true;
}

/** Forgets the transcript, and offers one of `next`. */
export function offerTranscript(next) {
  file = next;
  transcribing.stop();
  clear();
  status.textContent = OFFER;
}

function addLine({ text, start, end, kind, words: spoken }) {
  const lineStart = words.length;
  const nodes = (spoken.length ? spoken : [{ word: text, start, end }]).flatMap(({ word, start, end }) => {
    const node = element("span", { role: "button", tabIndex: -1, index: words.length }, word);
    words.push({ node, start, end, lineStart });
    return [node, " "];
  });
  box.append(element("p", {}, element("time", {}, clock(Math.floor(start))), element("span", { className: kind === "speech" ? "" : "note" }, ...nodes)));
  box.hidden = false;
  if (!tabStop) setTabStop(words[0].node);
}

async function transcribe(signal) {
  clear();
  status.textContent = "Transcribing…";
  for await (const line of api.lines("transcribe", { body: api.form({ file }), signal })) {
    signal.throwIfAborted();
    if ("duration" in line) {
      saving.hidden = false;
      status.textContent = words.length ? "Click a word to play from there, or use the arrow keys and Enter." : "No speech was heard.";
      byId("save-transcript").disabled = !words.length;
    } else {
      const isFirst = box.hidden;
      addLine(line);
      if (isFirst) box.scrollIntoView({ block: "nearest" });
    }
  }
}

export const startTranscript = () => transcribing.runInBackground(transcribe);

async function save(signal) {
  const [source, suffix] = [file, byId("transcript-format").value];
  // Only the server lays out subtitles, and for that it hears the recording again.
  const blob = suffix === "txt"
    ? new Blob([...box.children].map((line) => `${line.lastChild.textContent.trim()}\n`), { type: "text/plain" })
    : await api.blob("transcribe", { body: api.form({ file: source, format: suffix }), signal });
  saveAs(blob, `${source.name.replace(/\.\w+$/, "")}.${suffix}`);
}

/** Tab stops at one word only, and the arrow keys move among them. */
function setTabStop(node) {
  if (tabStop) tabStop.tabIndex = -1;
  (tabStop = node).tabIndex = 0;
}

const isInView = ({ offsetTop, offsetHeight }) => offsetTop >= box.scrollTop && offsetTop + offsetHeight <= box.scrollTop + box.clientHeight;

/** Lights the word that is said at this time. The box follows it, unless the user has scrolled away. */
export function showWordAt(seconds, jumped = false) {
  let [low, high] = [0, words.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (words[middle].start <= seconds + SEEK_ERROR_SECONDS) low = middle + 1;
    else high = middle;
  }
  const word = words[low - 1];
  const follows = jumped || !lit || isInView(lit);
  const isSaid = word && seconds < word.end + LINGER_SECONDS;
  if (lit && (lit !== word?.node || !isSaid)) lit.ariaCurrent = null;
  if (!word) return;
  lit = word.node;
  if (isSaid) lit.ariaCurrent ??= "true";
  if (follows && !isInView(lit)) box.scrollTop = lit.offsetTop - box.clientHeight / 4;
}

function indexAfterKey(key, index) {
  const { lineStart } = words[index];
  if (key === "ArrowDown") return words.findIndex((word) => word.lineStart > lineStart);
  const moves = { ArrowLeft: index - 1, ArrowRight: index + 1, ArrowUp: words[lineStart - 1]?.lineStart ?? 0, Home: 0, End: words.length - 1 };
  return moves[key];
}

/** `play({ start })` plays on from a time. */
export function setUpTranscript(play) {
  onToggle(button, () => (transcribing.running ? transcribing.stop() : transcribing.run(transcribe)));
  byId("save-transcript").onclick = () => downloading.run(save);
  box.addEventListener("focusin", ({ target }) => words[target.index] && setTabStop(target));
  // A drag that selects text also ends in a click.
  box.onclick = ({ target }) => words[target.index] && getSelection().isCollapsed && play({ start: words[target.index].start });
  box.onkeydown = (event) => {
    const { key, target } = event;
    if (!words[target.index] || event.altKey || event.ctrlKey || event.metaKey) return;
    const next = indexAfterKey(key, target.index);
    if (key === "Enter" || key === " ") play({ start: words[target.index].start });
    else if (key === "Escape") byId("sound").pause();
    else if (next === undefined) return;
    else words[next]?.node.focus();
    event.preventDefault();
  };
}
