// One reading of a text, from the first request to the last sound.
import * as api from "../api.js";
import { Player, SAMPLE_RATE } from "./player.js";
import { ReadAlong } from "./read-along.js";

// Reading no further ahead keeps a book out of the tab's memory, and the server free for others.
const READ_AHEAD_SECONDS = 120;
// What still belongs to a word that has been said: the end of a mark such as [word](/phonemes/), and punctuation.
const WORD_END = /(\]\([^)\n]*\))?\p{P}*/uy;

export class Speech {
  #player = new Player();
  #readAlong;
  /** Where each chunk starts, in the sound and in the text. */
  #chunks = [];
  /** Where the text that has no sound yet starts. */
  #rest;
  #wasPaused = false;
  paused = false;

  /** Reads `text` from the index `from`. `settings` are the request's other fields. */
  constructor(text, from, settings) {
    this.text = text;
    this.settings = settings;
    this.#rest = from;
    this.#readAlong = new ReadAlong(text);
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
  async play(signal, started) {
    const follow = setInterval(() => this.#readAlong.show(this.#player.position), 25);
    signal.addEventListener("abort", () => {
      clearInterval(follow);
      this.#readAlong.clear();
      this.#player.close();
    });
    for (;;) {
      try {
        await this.#receive(signal, started);
        break;
      } catch (error) {
        // The server hangs up on a listener who pauses for long, so the rest is asked for again.
        if (!(error instanceof api.BrokeOff && this.#wasPaused)) throw error;
        this.#wasPaused = false;
        if (!this.text.slice(this.#rest).trim()) break;
      }
    }
    await this.#player.untilLeft(0);
  }

  async #receive(signal, started) {
    const body = { ...this.settings, text: this.text.slice(this.#rest), format: "pcm", sample_rate: SAMPLE_RATE };
    this.#readAlong.countFrom(this.#rest, this.#player.duration);
    for await (const { audio, words } of api.lines("synthesize", { body, signal })) {
      signal.throwIfAborted();
      if (!this.#player.duration) started();
      if (words.length) {
        this.#chunks.push({ seconds: this.#player.duration, from: this.#rest });
        WORD_END.lastIndex = this.#readAlong.add(words);
        WORD_END.exec(this.text);
        this.#rest = WORD_END.lastIndex;
      }
      this.#player.add(audio);
      await this.#player.untilLeft(READ_AHEAD_SECONDS);
    }
  }
}
