// One sound at a time, among the panels and among the browser's tabs.
import { element, onToggle } from "./dom.js";
import { Task } from "./task.js";

const otherTabs = new BroadcastChannel("sonant-speaker");
let silenceHolder = null;

function silence() {
  const holder = silenceHolder;
  silenceHolder = null;
  holder?.();
}

/** Silences whatever else is playing. `giveWay` is called when another sound starts. */
export function takeSpeaker(giveWay = null) {
  if (giveWay !== silenceHolder) silence();
  silenceHolder = giveWay;
  otherTabs.postMessage("taken");
}

otherTabs.onmessage = silence;

/** A button that plays or stops the blob from `fetchClip(signal)`. An audio element could not send the API key itself. */
export function playButton(panel, ariaLabel, fetchClip) {
  const button = element("button", { type: "button", className: "play", ariaLabel, ariaPressed: "false" });
  const playing = new Task(panel, (running) => (button.ariaPressed = String(running)));
  async function play(signal) {
    const audio = new Audio();
    audio.load(); // Safari lets an element play later only if it was used during the click
    takeSpeaker(() => playing.stop());
    signal.addEventListener("abort", () => {
      audio.pause();
      URL.revokeObjectURL(audio.src);
    });
    audio.src = URL.createObjectURL(await fetchClip(signal));
    await audio.play();
    await new Promise((resolve) => (audio.onpause = resolve));
  }
  onToggle(button, () => (playing.running ? playing.stop() : playing.run(play)));
  return button;
}
