// The Listen panel.
import * as api from "../api.js";
import { byId, clock } from "../dom.js";
import { onFile } from "../files.js";
import { Task } from "../task.js";
import { record } from "./recorder.js";
import { spectrogram } from "./spectrogram.js";
import { showTimeline } from "./timeline.js";

// The browser decodes a file whole, so past these it gets scores but no picture.
const LONGEST_DRAWN_SECONDS = 30 * 60;
const LARGEST_DRAWN_BYTES = 500e6;

const [panel, analysis, audio, status, recordButton] = ["listen", "analysis", "sound", "listen-status", "record"].map(byId);
let chosen = null;
let shown = null;

const classifying = new Task(panel, (running) => {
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
  classifying.run(async (signal) => {
    const answer = await api.json("classify", { body: api.soundForm(file, { labels: labels() }), signal });
    if (file !== shown) await showSound(file, answer.duration, signal);
    showTimeline(answer);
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
  byId("sound-name").textContent = `${file.name} · ${clock(duration)}`;
  URL.revokeObjectURL(audio.src);
  audio.src = URL.createObjectURL(file);
  audio.hidden = !image && !tooLong;
  shown = file;
}

export function setUpListen() {
  onFile(panel, byId("choose-sound"), byId("sound-file"), analyse);
  recordButton.onclick = async () => {
    if (recording.running) return;
    audio.pause();
    classifying.stop();
    let file;
    await recording.run(async (signal) => {
      file = await record(new Promise((stop) => recordButton.addEventListener("click", stop, { signal })));
    });
    if (file) analyse(file);
  };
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
