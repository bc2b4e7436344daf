// One sound at a time, among the panels and among the browser's tabs.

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
