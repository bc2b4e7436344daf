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
  const channels = await decode(file);
  const edges = Array.from({ length: height + 1 }, (_, row) => {
    const mel = toMel(LOWEST_HZ) + (row / height) * (toMel(HIGHEST_HZ) - toMel(LOWEST_HZ));
    return Math.round((toHz(mel) * FRAME) / SAMPLE_RATE);
  });
  const levels = new Float32Array(width * height);
  for (let column = 0; column < width; column++) {
    const [from, to] = [column, column + 1].map((edge) => Math.floor((edge * channels[0].length) / width));
    const { samples, index } = loudest(channels, from, to);
    const powers = powerSpectrum(samples, index - FRAME / 2);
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
  return Array.from({ length: sound.numberOfChannels }, (_, channel) => sound.getChannelData(channel));
}

/** A column spans many frames of every channel. It shows the loudest, so no bang is missed and no channel cancels another. */
function loudest(channels, from, to) {
  let peak = { samples: channels[0], index: from, level: 0 };
  for (const samples of channels) {
    for (let index = from; index < to; index++) {
      const level = Math.abs(samples[index]);
      if (level > peak.level) peak = { samples, index, level };
    }
  }
  return peak;
}

function colour(share) {
  const position = Math.max(0, share) * (COLOURS.length - 1);
  const lower = Math.min(Math.floor(position), COLOURS.length - 2);
  return [...COLOURS[lower].map((value, channel) => value + (COLOURS[lower + 1][channel] - value) * (position - lower)), 255];
}
