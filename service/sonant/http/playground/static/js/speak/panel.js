// The Speak panel.
import * as api from "../api.js";
import { byId, onToggle, saveAs } from "../dom.js";
import { onDrop } from "../files.js";
import { takeSpeaker } from "../speaker.js";
import { Task, showProblem } from "../task.js";
import { lexicon, setUpLexicon } from "./lexicon.js";
import { mirror } from "./read-along.js";
import { Speech } from "./speech.js";
import { chosenVoice, loadVoices, setUpVoices } from "./voices.js";

const SETTLE_MS = 400;

const [panel, form, text, speed, pause, status] = ["speak", "speak-form", "text", "speed", "pause", "speak-status"].map(byId);
const [say, reading, spoken] = ["say", "reading", "spoken"].map(byId);
let speech = null;

const speaking = new Task(panel, (running) => {
  say.textContent = running ? "Stop" : "Speak";
  if (!running) speech = null;
  // Unless the speech starts again at once, the button goes, and must not take the keyboard's place with it.
  queueMicrotask(() => {
    if (!speaking.running && document.activeElement === pause) say.focus();
    pause.hidden = !speaking.running;
  });
});
const downloading = new Task(panel, (running) => {
  byId("download").textContent = running ? "Cancel" : "Download";
  status.textContent = running ? "Making the file…" : "";
});
const following = new Task(panel, (running) => spoken.setAttribute("aria-busy", running));

const pronunciation = async (signal) => ({ voice: chosenVoice(), lexicon: await lexicon(signal) });
const settings = async (signal) => ({ ...(await pronunciation(signal)), speed: speed.valueAsNumber });
const giveWay = () => speech && setPaused(true);

function setPaused(paused) {
  if (!paused) takeSpeaker(giveWay);
  speech.setPaused(paused);
  pause.textContent = paused ? "Resume" : "Pause";
}

function speak(from = 0, paused = false) {
  speaking.run(async (signal) => {
    const asked = performance.now();
    let heard = false;
    const reader = (speech = new Speech(text.value, from, signal));
    setPaused(paused);
    status.textContent = "Preparing…";
    signal.addEventListener("abort", () => heard || (status.textContent = ""));
    await reader.play(await settings(signal), () => {
      heard = true;
      status.textContent = `First sound after ${((performance.now() - asked) / 1000).toFixed(2)} s`;
    });
  });
}

async function download(signal) {
  const format = byId("format").value;
  const body = { ...(await settings(signal)), text: text.value, format, stream: false };
  saveAs(await api.blob("synthesize", { body, signal }), `speech.${format}`);
}

/** A text that is half typed is often refused. That is said where its words would be, and raises no alarm. */
async function spellOut(signal) {
  const body = { ...(await pronunciation(signal)), text: text.value };
  try {
    spoken.textContent = text.value.trim() && (await api.json("phonemize", { body, signal })).spoken;
    spoken.className = "";
  } catch (error) {
    if (!(error instanceof api.Refused)) throw error;
    Object.assign(spoken, { textContent: error.message, className: "fault" });
  }
}

/** Brings the speech, and the words that are shown, up to date with the settings. */
function followSettings() {
  if (!speech && !reading.open) return;
  following.runInBackground(async (signal) => {
    const wanted = JSON.stringify(await settings(signal));
    signal.throwIfAborted();
    if (speech && JSON.stringify(speech.settings) !== wanted) speak(speech.place, speech.paused);
    if (reading.open) await spellOut(signal);
  });
}

export function setUpSpeak() {
  onToggle(say, () => (speaking.running ? speaking.stop() : speak()));
  addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
    if (key === "Enter" && (ctrlKey || metaKey) && !panel.hidden) speak();
    if (key === "Escape") speaking.stop();
  });
  onToggle(pause, () => setPaused(!speech.paused));
  onToggle(byId("download"), () => (downloading.running ? downloading.stop() : downloading.run(download)));
  onDrop(panel, () => showProblem(panel, "Speak takes no files. Paste the text here, or drop a sound on Listen."));

  const showFields = () => {
    if (!speech) mirror(text.value);
    byId("speed-value").textContent = `${speed.valueAsNumber.toFixed(2)}×`;
  };
  let settling;
  form.oninput = ({ target }) => {
    if (target === text) speaking.stop();
    showFields();
    clearTimeout(settling);
    settling = setTimeout(followSettings, SETTLE_MS);
  };
  reading.ontoggle = followSettings;
  showFields();
  setUpVoices();
  setUpLexicon();

  const listing = new Task(panel);
  const list = () => listing.running || listing.run(loadVoices);
  list();
  api.events.addEventListener("authorized", list);
  api.events.addEventListener("prepared", list); // the published voices come with the model
}
