// Runs on the audio thread, and posts its input in blocks of 16-bit PCM.

const BLOCK_SECONDS = 0.04;

class PcmBlocks extends AudioWorkletProcessor {
  #block = new Int16Array(Math.round(BLOCK_SECONDS * sampleRate));
  #filled = 0;

  process([[samples = []]]) {
    for (const sample of samples) {
      this.#block[this.#filled++] = Math.round(32767 * Math.max(-1, Math.min(1, sample)));
      if (this.#filled === this.#block.length) {
        this.port.postMessage(this.#block.buffer);
        this.#filled = 0;
      }
    }
    return true;
  }
}

registerProcessor("pcm-blocks", PcmBlocks);
