// The Speak panel.
import * as api from "../api.js";
import { byId, saveAs } from "../dom.js";
import { Task } from "../task.js";
import { Player, SAMPLE_RATE } from "./player.js";
import { ReadAlong, mirror } from "./read-along.js";
import { chosenVoice, loadVoices } from "./voices.js";

// Reading no further ahead keeps a book out of the tab's memory, and the server free for others.
const READ_AHEAD_SECONDS = 120;

const [panel, form, text, speed, pause, status] = ["speak", "speak-form", "text", "speed", "pause", "speak-status"].map(byId);

const speaking = new Task(panel, (running) => {
  byId("say").textContent = running ? "Stop" : "Speak";
  pause.textContent = "Pause";
  pause.hidden = !running;
});
const downloading = new Task(panel, (running) => (byId("download").textContent = running ? "Cancel" : "Download"));

const speech = () => ({ text: text.value, voice: chosenVoice(), speed: speed.valueAsNumber });

async function speak(signal) {
  const player = new Player();
  const readAlong = new ReadAlong(text.value);
  const follow = setInterval(() => readAlong.show(player.position), 25);
  signal.onabort = () => {
    clearInterval(follow);
    readAlong.clear();
    player.close();
    if (!player.duration) status.textContent = "";
  };
  pause.onclick = () => {
    const paused = pause.textContent === "Pause";
    player.setPaused(paused);
    pause.textContent = paused ? "Resume" : "Pause";
  };

  status.textContent = "Preparing…";
  const asked = performance.now();
  const body = { ...speech(), format: "pcm", sample_rate: SAMPLE_RATE };
  for await (const { audio, words } of api.lines("synthesize", { body, signal })) {
    signal.throwIfAborted();
    if (!player.duration) status.textContent = `First sound after ${((performance.now() - asked) / 1000).toFixed(2)} s`;
    player.add(audio);
    readAlong.add(words);
    await player.untilLeft(READ_AHEAD_SECONDS);
  }
  await player.untilLeft(0);
}

async function download(signal) {
  const format = byId("format").value;
  saveAs(await api.blob("synthesize", { body: { ...speech(), format, stream: false }, signal }), `speech.${format}`);
}

export function setUpSpeak() {
  const toggle = (task, work) => (task.running ? task.stop() : task.run(work));
  form.onsubmit = (event) => {
    event.preventDefault();
    toggle(speaking, speak);
  };
  form.onkeydown = ({ key, ctrlKey, metaKey }) => {
    if (key === "Enter" && (ctrlKey || metaKey)) speaking.run(speak);
    if (key === "Escape") speaking.stop();
  };
  byId("download").onclick = () => toggle(downloading, download);
  text.oninput = () => {
    speaking.stop();
    mirror(text.value);
  };
  speed.oninput = () => (byId("speed-value").textContent = `${speed.valueAsNumber.toFixed(2)}×`);
  text.oninput();
  speed.oninput();

  const listing = new Task(panel);
  listing.run(loadVoices);
  api.events.addEventListener("authorized", () => listing.running || listing.run(loadVoices));
}
