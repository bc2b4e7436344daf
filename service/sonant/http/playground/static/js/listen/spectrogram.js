// Draws a sound's spectrogram on the mel scale, over the frequencies that the model hears.
import { SAMPLE_RATE, decodeSpan } from "./preview.js";
import { FRAME, powerSpectrum } from "./spectrum.js";

const [LOWEST_HZ, HIGHEST_HZ] = [50, 14_000];
const RANGE_DB = 70;
const COLOURS = [[12, 10, 30], [52, 36, 130], [140, 62, 190], [240, 110, 110], [255, 236, 170]];
const PALETTE = Array.from({ length: 256 }, (_, index) => colour(index / 255));
// Only this much is decoded at once, or one column if that is longer, so that memory stays small.
const BATCH_SAMPLES = 60 * SAMPLE_RATE;

const toMel = (hz) => Math.log1p(hz / 700);
const toHz = (mel) => 700 * Math.expm1(mel);

/** Draws the seconds from `start` to `end` of a preview. The picture fills in from the left. */
export async function drawSpectrogram(canvas, preview, { start, end }, signal) {
  const { width, height } = canvas;
  const bins = Array.from({ length: height + 1 }, (_, row) => {
    const mel = toMel(LOWEST_HZ) + (row / height) * (toMel(HIGHEST_HZ) - toMel(LOWEST_HZ));
    return Math.round((toHz(mel) * FRAME) / SAMPLE_RATE);
  });
  const edge = (column) => Math.floor((start + ((end - start) * column) / width) * SAMPLE_RATE);
  const batchColumns = Math.ceil((BATCH_SAMPLES * width) / (edge(width) - edge(0)));
  const levels = new Float32Array(width * height).fill(NaN);
  for (let column = 0; column < width; ) {
    const last = Math.min(column + batchColumns, width);
    const { samples, first } = await decodeSpan(preview, edge(column), edge(last));
    signal.throwIfAborted();
    for (; column < last; column++) {
      const powers = powerSpectrum(samples, loudest(samples, edge(column) - first, edge(column + 1) - first) - FRAME / 2);
      for (let row = 0; row < height; row++) {
        let power = 1e-12;
        for (let bin = bins[row]; bin <= bins[row + 1]; bin++) power = Math.max(power, powers[bin]);
        levels[(height - 1 - row) * width + column] = 10 * Math.log10(power);
      }
    }
    paint(canvas, levels);
  }
}

/** A column spans many frames. It shows the loudest, so that no bang is missed. */
function loudest(samples, from, to) {
  let [peak, level] = [from, 0];
  for (let index = from; index < to; index++) {
    if (Math.abs(samples[index]) > level) [peak, level] = [index, Math.abs(samples[index])];
  }
  return peak;
}

/** Levels that are NaN are not known yet, and stay transparent. */
function paint(canvas, levels) {
  const top = levels.reduce((most, level) => (level > most ? level : most), -20);
  const image = new ImageData(canvas.width, canvas.height);
  levels.forEach((level, pixel) => {
    if (!Number.isNaN(level)) image.data.set(PALETTE[Math.round(255 * Math.max(0, 1 + (level - top) / RANGE_DB))], 4 * pixel);
  });
  canvas.getContext("2d").putImageData(image, 0, 0);
}

function colour(share) {
  const position = share * (COLOURS.length - 1);
  const lower = Math.min(Math.floor(position), COLOURS.length - 2);
  return [...COLOURS[lower].map((value, channel) => value + (COLOURS[lower + 1][channel] - value) * (position - lower)), 255];
}
