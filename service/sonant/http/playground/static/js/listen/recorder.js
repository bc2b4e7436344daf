// Records a stream to a file.

const SHORTEST_MS = 500;

/** Records until `stopped` resolves. `begun` is called once the stream is being heard. */
export async function record(stream, stopped, begun) {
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
}
