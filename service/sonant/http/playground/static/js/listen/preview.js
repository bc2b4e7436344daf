// The server's copy of a recording: MP3 at a constant bit rate, on the same clock as the events. Browsers cannot play
// every format, and seek in some by a guess. In this one a time is a byte offset, so any span can be decoded alone.
import * as api from "../api.js";

export const SAMPLE_RATE = 32_000;
const [FRAME_SAMPLES, FRAME_BYTES] = [1152, 288];
const BYTES_PER_SECOND = (SAMPLE_RATE / FRAME_SAMPLES) * FRAME_BYTES;
const ENCODER_DELAY_SAMPLES = 1105;
const RUN_UP_FRAMES = 10; // a frame borrows bits from those before it

/** `progress(seconds)` is told how much has arrived. */
export async function fetchPreview(file, signal, progress) {
  const response = await api.request("preview", { body: api.form({ file }), signal });
  let received = 0;
  const counter = new TransformStream({
    transform(bytes, stream) {
      progress((received += bytes.length) / BYTES_PER_SECOND);
      stream.enqueue(bytes);
    },
  });
  return new Response(response.body.pipeThrough(counter), { headers: response.headers }).blob().catch(api.brokeOff);
}

/** The recording's samples between two indexes, and some on either side. `first` is the index of the first. */
export async function decodeSpan(preview, from, to) {
  const frameOf = (index) => Math.floor((index + ENCODER_DELAY_SAMPLES) / FRAME_SAMPLES);
  const end = Math.min(frameOf(to) + 3, preview.size / FRAME_BYTES);
  const bytes = await preview.slice(Math.max(0, frameOf(from) - RUN_UP_FRAMES) * FRAME_BYTES, end * FRAME_BYTES).arrayBuffer();
  const sound = await new OfflineAudioContext(1, 1, SAMPLE_RATE).decodeAudioData(bytes);
  // Counted from the end, since a decoder may drop the first frames.
  return { samples: sound.getChannelData(0), first: end * FRAME_SAMPLES - sound.length - ENCODER_DELAY_SAMPLES };
}
