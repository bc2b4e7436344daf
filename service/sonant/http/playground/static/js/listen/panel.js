// The Listen panel.
import * as api from "../api.js";
import { byId, length } from "../dom.js";
import { checkReadable, onFiles } from "../files.js";
import { takeSpeaker } from "../speaker.js";
import { Task, showProblem } from "../task.js";
import { record } from "./recorder.js";
import { spectrogram } from "./spectrogram.js";
import { setUpTimeline, showTimeline } from "./timeline.js";

// The browser decodes a file whole, so past these it gets events but no picture.
const LONGEST_DRAWN_SECONDS = 30 * 60;
const LARGEST_DRAWN_BYTES = 500e6;

const [panel, analysis, audio, status, recordButton] = ["listen", "analysis", "sound", "listen-status", "record"].map(byId);
let chosen = null;
let shown = null;

const analysing = new Task(panel, (running) => {
  status.textContent = running ? "Listening…" : "";
  analysis.setAttribute("aria-busy", running);
});
const recording = new Task(panel, (running) => {
  recordButton.textContent = running ? "Stop" : "Record";
  recordButton.classList.toggle("recording", running);
  status.textContent = running ? "Recording…" : "";
});

function labels() {
  const typed = byId("labels").value.split(/[,\n]/).map((label) => label.trim());
  return [...new Set(typed.filter(Boolean))];
}

function analyse(file) {
  chosen = file;
  byId("relabel").disabled = false;
  if (file !== shown) {
    audio.pause();
    analysis.hidden = true;
  }
  analysing.run(async (signal) => {
    const body = api.form({ file, labels: labels() });
    const answer = await api.json("detect", { body, signal });
    if (file !== shown) await showSound(file, answer.duration, signal);
    showTimeline(answer, body.has("labels"));
    analysis.hidden = false;
    analysis.scrollIntoView({ block: "nearest" });
  });
}

async function showSound(file, duration, signal) {
  const canvas = byId("spectrogram");
  const tooLong = duration > LONGEST_DRAWN_SECONDS || file.size > LARGEST_DRAWN_BYTES;
  const image = tooLong ? null : await spectrogram(file, canvas.width, canvas.height).catch(() => null);
  signal.throwIfAborted();
  if (image) canvas.getContext("2d").putImageData(image, 0, 0);
  canvas.hidden = !image;
  Object.assign(byId("no-spectrogram"), {
    hidden: Boolean(image),
    textContent: tooLong ? "This sound is too long to draw." : "This browser cannot draw or play this format.",
  });
  byId("sound-name").textContent = `${file.name} · ${length(duration)}`;
  URL.revokeObjectURL(audio.src);
  audio.src = URL.createObjectURL(file);
  audio.hidden = !image && !tooLong;
  shown = file;
}

/** The first is analysed, and the others can be picked from a list. */
function receive(files) {
  const picker = byId("sound-picker");
  recording.stop();
  byId("several-sounds").hidden = files.length < 2;
  picker.labels[0].textContent = `${files.length} files`;
  picker.replaceChildren(...files.map((file) => new Option(file.name)));
  picker.onchange = () => analyse(files[picker.selectedIndex]);
  analyse(files[0]);
}

async function recordSound(signal) {
  takeSpeaker();
  analysing.stop();
  status.textContent = "Recording…";
  const stopped = new Promise((stop) => {
    recordButton.addEventListener("click", stop, { signal });
    panel.addEventListener("leave", stop, { signal });
    document.addEventListener("visibilitychange", () => document.hidden && stop(), { signal });
    signal.addEventListener("abort", stop);
  });
  const file = await record(stopped);
  if (file && !signal.aborted) receive([file]);
}

export function setUpListen() {
  setUpTimeline();
  onFiles(panel, byId("choose-sound"), byId("sound-file"), receive);
  recordButton.onclick = () => void (recording.running || recording.run(recordSound));
  const giveWay = () => audio.pause();
  audio.addEventListener("play", () => takeSpeaker(giveWay));
  audio.onerror = () => checkReadable(shown).catch((error) => showProblem(panel, error.message));
  byId("labels-form").onsubmit = (event) => {
    event.preventDefault();
    if (chosen) analyse(chosen);
  };
  byId("labels").onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    event.target.form.requestSubmit();
  };
}
