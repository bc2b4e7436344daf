// The microphone, for Record and for Talk.
import { whenAborted } from "./task.js";

const PROBLEMS = {
  NotAllowedError: "This page may not use the microphone. Allow it in the browser's site settings.",
  NotFoundError: "No microphone was found. Connect one, and try again.",
};

/** A stream that is open until `signal` aborts. The filters for calls remove echo, and every other sound but speech. */
export async function openMicrophone({ forCall }, signal) {
  if (!navigator.mediaDevices) throw new Error("Browsers open the microphone only on localhost or over HTTPS.");
  const audio = { echoCancellation: forCall, noiseSuppression: forCall, autoGainControl: forCall };
  const stream = await navigator.mediaDevices.getUserMedia({ audio }).catch((error) => {
    throw new Error(PROBLEMS[error.name] ?? `The microphone could not be used: ${error.message}`);
  });
  whenAborted(signal, () => stream.getTracks().forEach((track) => track.stop()));
  return stream;
}

/** Calls `heard(buffer)` with each block of the stream, as 16-bit mono PCM, until `signal` aborts. */
export async function capture(stream, sampleRate, heard, signal) {
  const context = new AudioContext({ sampleRate });
  whenAborted(signal, () => context.close());
  await context.audioWorklet.addModule(new URL("microphone-worklet.js", import.meta.url));
  signal.throwIfAborted();
  const blocks = new AudioWorkletNode(context, "pcm-blocks", { channelCount: 1, channelCountMode: "explicit" });
  blocks.port.onmessage = ({ data }) => signal.aborted || heard(data);
  context.createMediaStreamSource(stream).connect(blocks).connect(context.destination); // its output is silence
}
