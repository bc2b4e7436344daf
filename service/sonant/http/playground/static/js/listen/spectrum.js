// The power spectrum of one frame of samples. Web Audio's own analyser works only on sound as it plays.

export const FRAME = 1024;

const table = (entry) => Float64Array.from({ length: FRAME }, (_, index) => entry((2 * Math.PI * index) / FRAME));
const [COSINE, SINE, HANN] = [Math.cos, Math.sin, (angle) => (1 - Math.cos(angle)) / 2].map(table);
const BIT_REVERSED = Uint16Array.from({ length: FRAME }, (_, index) =>
  parseInt([...index.toString(2).padStart(Math.log2(FRAME), "0")].reverse().join(""), 2),
);

/** FRAME / 2 powers for the frame that begins at `start`, by a radix-2 FFT. */
export function powerSpectrum(samples, start) {
  const real = new Float64Array(FRAME);
  const imaginary = new Float64Array(FRAME);
  for (let index = 0; index < FRAME; index++) real[BIT_REVERSED[index]] = (samples[start + index] ?? 0) * HANN[index];
  for (let half = 1; half < FRAME; half *= 2) {
    for (let step = 0; step < half; step++) {
      const turn = (step * FRAME) / (2 * half);
      for (let even = step; even < FRAME; even += 2 * half) {
        const odd = even + half;
        const turnedReal = real[odd] * COSINE[turn] + imaginary[odd] * SINE[turn];
        const turnedImaginary = imaginary[odd] * COSINE[turn] - real[odd] * SINE[turn];
        real[odd] = real[even] - turnedReal;
        imaginary[odd] = imaginary[even] - turnedImaginary;
        real[even] += turnedReal;
        imaginary[even] += turnedImaginary;
      }
    }
  }
  return real.subarray(0, FRAME / 2).map((value, bin) => value ** 2 + imaginary[bin] ** 2);
}
