// Plays chunks of 16-bit PCM one after another, without gaps, and knows how far it has come.

export const SAMPLE_RATE = 24_000;
const START_DELAY_SECONDS = 0.05;

export class Player {
  #context;
  #unplayed = [];
  #endsAt = 0;
  /** Seconds of speech added so far. */
  duration = 0;

  /**
   * At the speech's own rate, chunks are joined before they are resampled, so the joins don't click.
   * A call is played at the device's rate, since Firefox cancels the echo of no other.
   */
  constructor({ forCall = false } = {}) {
    this.#context = new AudioContext(forCall ? {} : { sampleRate: SAMPLE_RATE });
  }

  add(base64) {
    const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
    if (!bytes.length) return;
    const buffer = new AudioBuffer({ length: bytes.length / 2, sampleRate: SAMPLE_RATE });
    buffer.copyToChannel(Float32Array.from(new Int16Array(bytes.buffer), (sample) => sample / 32768), 0);
    const source = new AudioBufferSourceNode(this.#context, { buffer });
    const startsAt = Math.max(this.#endsAt, this.#context.currentTime + START_DELAY_SECONDS);
    source.connect(this.#context.destination);
    source.start(startsAt);
    this.#endsAt = startsAt + buffer.duration;
    this.#unplayed.push({ source, startsAt, endsAt: this.#endsAt, position: this.duration });
    this.duration += buffer.duration;
  }

  /** Seconds of speech played so far. It stands still while a chunk is late. */
  get position() {
    const now = this.#context.currentTime;
    while (this.#unplayed[0]?.endsAt <= now) this.#unplayed.shift();
    const [chunk] = this.#unplayed;
    return chunk ? chunk.position + Math.max(0, now - chunk.startsAt) : this.duration;
  }

  /** Resolves once no more than `seconds` are left to play, or the player is closed. */
  async untilLeft(seconds) {
    while (this.duration - this.position > seconds && this.#context.state !== "closed") {
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
  }

  /** Drops what has not been played. */
  clear() {
    this.duration = this.position;
    for (const { source } of this.#unplayed.splice(0)) source.stop();
    this.#endsAt = 0;
  }

  setPaused(paused) {
    return paused ? this.#context.suspend() : this.#context.resume();
  }

  close() {
    this.#context.close();
  }
}
