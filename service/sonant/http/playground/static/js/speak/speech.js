// One reading of a text, from the first request to the last sound.
import * as api from "../api.js";
import { Player, SAMPLE_RATE } from "../player.js";
import { ReadAlong } from "./read-along.js";

// Reading no further ahead keeps a book out of the tab's memory, and the server free for others.
const READ_AHEAD_SECONDS = 120;

export class Speech {
  #player = new Player();
  #readAlong;
  /** Where each chunk starts, in the sound and in the text. */
  #chunks = [];
  /** Where the text that has no sound yet starts. */
  #rest;
  #wasPaused = false;
  paused = false;
  /** The request's other fields, once `play` has been given them. */
  settings;

  /** Reads `text` from the offset `from`, in code points, until `signal` aborts. */
  constructor(text, from, signal) {
    this.text = text;
    this.signal = signal;
    this.#rest = from;
    this.#readAlong = new ReadAlong(text);
    const follow = setInterval(() => this.#readAlong.show(this.#player.position, this.paused), 25);
    signal.addEventListener("abort", () => {
      clearInterval(follow);
      this.#readAlong.clear();
      this.#player.close();
    });
  }

  /** Where in the text the chunk that is being heard starts. */
  get place() {
    const { position } = this.#player;
    return this.#chunks.findLast(({ seconds }) => seconds <= position)?.from ?? this.#rest;
  }

  setPaused(paused) {
    this.paused = paused;
    this.#wasPaused ||= paused;
    this.#player.setPaused(paused);
  }

  /** Resolves when all has been heard. `started` is called when the first sound arrives. */
  async play(settings, started) {
    this.settings = settings;
    for (;;) {
      try {
        await this.#receive(started);
        break;
      } catch (error) {
        // The server hangs up on a listener who pauses for long, so the rest is asked for again.
        if (!(error instanceof api.BrokeOff && this.#wasPaused)) throw error;
        this.#wasPaused = false;
      }
    }
    await this.#player.untilLeft(0);
  }

  async #receive(started) {
    // The whole text is sent, since the rest may stand inside a link, a code block or another voice's part.
    const body = { ...this.settings, text: this.text, start: this.#rest, format: "pcm", sample_rate: SAMPLE_RATE };
    const [signal, origin] = [this.signal, this.#player.duration];
    for await (const { audio, words } of api.lines("synthesize", { body, signal })) {
      signal.throwIfAborted();
      if (!this.#player.duration) started();
      if (words.length) {
        this.#chunks.push({ seconds: this.#player.duration, from: this.#rest });
        this.#readAlong.add(words, origin);
        this.#rest = words.at(-1).offset + 1;
      }
      this.#player.add(audio);
      await this.#player.untilLeft(READ_AHEAD_SECONDS);
    }
  }
}
