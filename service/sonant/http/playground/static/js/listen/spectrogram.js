// Draws a sound's spectrogram on the mel scale, over the frequencies that the model hears.
import { FRAME, powerSpectrum } from "./spectrum.js";

const SAMPLE_RATE = 32_000;
const [LOWEST_HZ, HIGHEST_HZ] = [50, 14_000];
const RANGE_DB = 70;
const COLOURS = [[12, 10, 30], [52, 36, 130], [140, 62, 190], [240, 110, 110], [255, 236, 170]];

const toMel = (hz) => Math.log1p(hz / 700);
const toHz = (mel) => 700 * Math.expm1(mel);

/** Rejects if the browser cannot decode the file. */
export async function spectrogram(file, width, height) {
  const samples = await decode(file);
  const edges = Array.from({ length: height + 1 }, (_, row) => {
    const mel = toMel(LOWEST_HZ) + (row / height) * (toMel(HIGHEST_HZ) - toMel(LOWEST_HZ));
    return Math.round((toHz(mel) * FRAME) / SAMPLE_RATE);
  });
  const levels = new Float32Array(width * height);
  for (let column = 0; column < width; column++) {
    const [from, to] = [column, column + 1].map((edge) => Math.floor((edge * samples.length) / width));
    const powers = powerSpectrum(samples, loudest(samples, from, to) - FRAME / 2);
    for (let row = 0; row < height; row++) {
      const power = Math.max(...powers.subarray(edges[row], edges[row + 1] + 1));
      levels[(height - 1 - row) * width + column] = 10 * Math.log10(power + 1e-12);
    }
  }
  const top = levels.reduce((most, level) => Math.max(most, level), -20);
  const image = new ImageData(width, height);
  levels.forEach((level, pixel) => image.data.set(colour(1 + (level - top) / RANGE_DB), 4 * pixel));
  return image;
}

async function decode(file) {
  const sound = await new OfflineAudioContext(1, 1, SAMPLE_RATE).decodeAudioData(await file.arrayBuffer());
  const mono = new OfflineAudioContext(1, sound.length, SAMPLE_RATE);
  const source = new AudioBufferSourceNode(mono, { buffer: sound });
  source.connect(mono.destination);
  source.start();
  return (await mono.startRendering()).getChannelData(0);
}

/** A column of a long sound spans many frames: it shows the loudest, so that no bang is missed. */
function loudest(samples, from, to) {
  let peak = from;
  for (let index = from; index < to; index++) if (Math.abs(samples[index]) > Math.abs(samples[peak])) peak = index;
  return peak;
}

function colour(share) {
  const position = Math.max(0, share) * (COLOURS.length - 1);
  const lower = Math.min(Math.floor(position), COLOURS.length - 2);
  return [...COLOURS[lower].map((value, channel) => value + (COLOURS[lower + 1][channel] - value) * (position - lower)), 255];
}
