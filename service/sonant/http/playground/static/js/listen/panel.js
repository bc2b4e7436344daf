// The Listen panel.
import * as api from "../api.js";
import { byId, length, onToggle } from "../dom.js";
import { onFiles } from "../files.js";
import { openMicrophone } from "../microphone.js";
import { takeSpeaker } from "../speaker.js";
import { Task } from "../task.js";
import { showLanes } from "./lanes.js";
import { clearLive, showLive } from "./live.js";
import { load, play, setUpPlayback } from "./playback.js";
import { record } from "./recorder.js";
import { setUpTaught } from "./taught.js";
import { resetTimeline, setUpTimeline } from "./timeline.js";
import { offerTranscript, setUpTranscript, startTranscript } from "./transcript.js";

const [panel, analysis, status, recordButton] = ["listen", "analysis", "listen-status", "record"].map(byId);
let chosen = null;
let shown = null;

const analysing = new Task(panel, (running) => {
  status.textContent = running ? "Listening…" : "";
  analysis.setAttribute("aria-busy", running);
});
// It is a task of its own, so that the recording goes on if it fails.
const hearing = new Task(panel);
let stopRecording;
const recording = new Task(panel, (running) => {
  recordButton.textContent = running ? "Stop" : "Record";
  recordButton.classList.toggle("recording", running);
  byId("live-words").disabled = running;
  if (!running) {
    status.textContent = "";
    hearing.stop();
    clearLive();
  }
});

function labels() {
  const typed = byId("labels").value.split(/[,\n]/).map((label) => label.trim());
  return [...new Set(typed.filter(Boolean))];
}

function addLabel(label) {
  byId("labels").value = [...new Set([...labels(), label])].join(", ");
  byId("labels").dispatchEvent(new Event("input", { bubbles: true }));
  byId("labels-form").requestSubmit();
}

function analyse(file) {
  chosen = file;
  byId("relabel").disabled = false;
  if (file !== shown) {
    shown = null;
    load();
    offerTranscript(file);
    analysis.hidden = true;
  }
  analysing.run(async (signal) => {
    const body = api.form({ file, labels: labels() });
    const answer = await api.json("detect", { body, signal });
    analysis.hidden = false;
    if (file !== shown) {
      shown = file;
      byId("sound-name").textContent = `${file.name} · ${length(answer.duration)}`;
      resetTimeline(answer.duration);
      load({ file, duration: answer.duration });
    }
    showLanes(answer, body.has("labels"), play);
    analysis.scrollIntoView({ block: "nearest" });
  });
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
  status.textContent = "Opening the microphone…";
  const stopped = new Promise((stop) => {
    stopRecording = stop;
    panel.addEventListener("leave", stop, { signal });
    document.addEventListener("visibilitychange", () => document.hidden && stop(), { signal });
    signal.addEventListener("abort", stop);
  });
  const words = byId("live-words").checked;
  const stream = await openMicrophone({ forCall: false }, signal);
  signal.throwIfAborted();
  hearing.runInBackground((signal) => showLive(stream, { labels: labels(), words }, signal));
  const file = await record(stream, stopped, () => signal.aborted || (status.textContent = "Recording…"));
  signal.throwIfAborted();
  receive([file]);
  if (words) startTranscript();
}

export function setUpListen() {
  setUpTimeline();
  setUpPlayback();
  setUpTranscript(play);
  setUpTaught(panel, addLabel);
  onFiles(panel, byId("choose-sound"), byId("sound-file"), receive);
  onToggle(recordButton, () => (recording.running ? stopRecording() : recording.run(recordSound)));
  byId("labels-form").onsubmit = (event) => {
    event.preventDefault();
    if (chosen && !recording.running) analyse(chosen); // a recording takes the labels when it ends
  };
  byId("labels").onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    event.target.form.requestSubmit();
  };
}
