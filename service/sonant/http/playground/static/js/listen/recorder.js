// Records the microphone.

const SHORTEST_MS = 500;
const PROBLEMS = {
  NotAllowedError: "This page may not use the microphone. Allow it in the browser's site settings.",
  NotFoundError: "No microphone was found. Connect one, or choose a file.",
};

/** Records until `stopped` resolves. Gives a file. `begun` is called once the microphone is being heard. */
export async function record(stopped, begun) {
  if (!navigator.mediaDevices) throw new Error("Browsers record only on localhost or over HTTPS. Choose a file instead.");
  // These filters are made for calls: they remove every sound but speech.
  const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
  const stream = await navigator.mediaDevices.getUserMedia({ audio }).catch((error) => {
    throw new Error(PROBLEMS[error.name] ?? `The microphone could not be used: ${error.message}`);
  });
  try {
    const recorder = new MediaRecorder(stream);
    const recorded = new Promise((resolve) => (recorder.ondataavailable = ({ data }) => resolve(data)));
    const started = performance.now();
    recorder.onstart = begun;
    recorder.start();
    stopped.then(() => recorder.stop());
    const data = await recorded;
    if (!data.size || performance.now() - started < SHORTEST_MS) {
      throw new Error("That recording was too short. Press Record, make the sound, and then press Stop.");
    }
    return new File([data], "Recording", { type: data.type });
  } finally {
    for (const track of stream.getTracks()) track.stop();
  }
}
