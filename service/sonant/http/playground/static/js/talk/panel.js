// The Talk panel.
import { byId, element, keepEndInView, onToggle } from "../dom.js";
import { offerVoicesIn } from "../speak/voices.js";
import { takeSpeaker } from "../speaker.js";
import { Task, showProblem } from "../task.js";
import { Conversation } from "./conversation.js";

const STATES = { connecting: "Connecting…", listening: "Listening", hearing: "Hearing you", thinking: "Thinking…", speaking: "Speaking" };
const NAMES = { user: "You", assistant: "Sonant" };
const [panel, button, status, log, instructions, voice] = ["talk", "converse", "talk-status", "dialogue", "instructions", "talk-voice"].map(byId);
const lines = new Map();
let conversation = null;

const talking = new Task(panel, (running) => {
  button.textContent = running ? "End" : "Start";
  button.classList.toggle("recording", running);
  if (!running) status.textContent = "";
});

const view = {
  line(id, role, text) {
    if (!lines.has(id)) lines.set(id, element("li", { className: role }, element("span", { className: "caption" }, NAMES[role]), element("p")));
    const line = lines.get(id);
    const isNew = text && !line.isConnected;
    keepEndInView(log, () => {
      line.lastChild.textContent = text;
      if (!text) line.remove();
      else if (isNew) log.append(line);
    });
    if (isNew && !panel.querySelector(".settings:focus-within")) log.scrollIntoView({ block: "nearest" });
  },
  cutOff: (id) => lines.get(id)?.classList.add("cut-off"),
  state(state) {
    if (status.textContent !== STATES[state]) status.textContent = STATES[state];
  },
  problem: (message) => showProblem(panel, message),
};

const configure = () => conversation?.configure({ instructions: instructions.value, voice: voice.value || undefined });

function talk(signal) {
  takeSpeaker(() => talking.stop());
  lines.clear();
  log.replaceChildren();
  conversation = new Conversation(view);
  configure();
  return conversation.run(signal);
}

export function setUpTalk() {
  offerVoicesIn(voice);
  onToggle(button, () => (talking.running ? talking.stop() : talking.run(talk)));
  instructions.onchange = voice.onchange = configure;
  panel.addEventListener("leave", () => talking.stop());
}
