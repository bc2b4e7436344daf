// One spoken conversation, over OpenAI's Realtime protocol.
import { capture, openMicrophone } from "../microphone.js";
import { Player, SAMPLE_RATE } from "../player.js";
import { Socket } from "../socket.js";
import { whenAborted } from "../task.js";

const FOLLOW_MS = 50;

const base64 = (buffer) => btoa(String.fromCharCode(...new Uint8Array(buffer)));

/** `view` is told of each `line(id, role, text)`, of a reply that was `cutOff(id)`, of the `state`, and of any `problem`. */
export class Conversation {
  #socket = new Socket();
  #player = new Player({ forCall: true });
  #view;
  #texts = new Map();
  /** The replies that are still coming or playing, with the `start` and `end` of their speech in the player. */
  #replies = new Map();
  /** Pieces of their text, each to be shown when the player comes to its `position`. */
  #unsaid = [];
  #state = "connecting";

  constructor(view) {
    this.#view = view;
  }

  configure({ instructions, voice }) {
    const session = { type: "realtime", instructions, audio: { output: { voice } } };
    this.#socket.send({ type: "session.update", session });
  }

  /** Goes on until `signal` aborts or the connection ends. */
  async run(signal) {
    const following = setInterval(() => this.#follow(), FOLLOW_MS);
    whenAborted(signal, () => {
      clearInterval(following);
      this.#interrupt();
      this.#player.close();
    });
    const stream = await openMicrophone({ forCall: true }, signal);
    const append = (block) => this.#socket.send({ type: "input_audio_buffer.append", audio: base64(block) });
    await capture(stream, SAMPLE_RATE, append, signal);
    const unplugged = new Promise((_, fail) => (stream.getTracks()[0].onended = () => fail(new Error("The microphone was disconnected."))));
    await Promise.race([unplugged, this.#socket.run("v1/realtime", (event) => this.#receive(event), signal)]);
  }

  #receive(event) {
    const { item_id: id, delta, item, response } = event;
    const reply = this.#replies.get(id);
    switch (event.type) {
      case "session.created":
        this.#state = "listening";
        break;
      case "input_audio_buffer.speech_started":
        this.#state = "hearing";
        this.#interrupt();
        this.#view.problem("");
        break;
      case "input_audio_buffer.speech_stopped":
        this.#state = "thinking";
        break;
      case "conversation.item.input_audio_transcription.delta":
        this.#extend(id, "user", delta);
        break;
      case "conversation.item.input_audio_transcription.completed":
        this.#show(id, "user", event.transcript);
        if (!event.transcript) this.#stopThinking();
        break;
      case "response.output_item.added":
        this.#replies.set(item.id, { start: this.#player.duration, end: this.#player.duration, isWhole: false });
        break;
      case "response.output_audio_transcript.delta":
        if (reply) this.#unsaid.push({ id, delta, position: reply.end });
        break;
      case "response.output_audio.delta":
        if (!reply) break; // it was on its way when the user interrupted
        this.#player.add(delta);
        reply.end = this.#player.duration;
        break;
      case "response.done":
        for (const each of this.#replies.values()) each.isWhole = true;
        if (response.status !== "cancelled") this.#stopThinking();
        if (response.status === "failed") this.#view.problem(response.status_details.error.message);
        break;
      case "conversation.item.retrieved":
        this.#show(item.id, "assistant", item.content[0]?.transcript ?? "");
        break;
      case "error":
        this.#view.problem(event.error.message);
    }
  }

  #stopThinking() {
    if (this.#state === "thinking") this.#state = "listening";
  }

  #show(id, role, text) {
    this.#texts.set(id, text);
    this.#view.line(id, role, text);
  }

  #extend(id, role, delta) {
    this.#show(id, role, (this.#texts.get(id) ?? "") + delta);
  }

  #follow() {
    const { position, duration } = this.#player;
    while (this.#unsaid[0]?.position < position) {
      const { id, delta } = this.#unsaid.shift();
      this.#extend(id, "assistant", delta);
    }
    for (const [id, { end, isWhole }] of this.#replies) if (isWhole && end <= position) this.#replies.delete(id);
    this.#view.state(position < duration ? "speaking" : this.#state);
  }

  /** Only the server knows the words' times, so it is told how much was played, and asked what that leaves. */
  #interrupt() {
    this.#follow();
    const { position } = this.#player;
    this.#player.clear();
    for (const [id, { start, end }] of this.#replies) {
      const played = Math.max(0, Math.min(position, end) - start);
      this.#socket.send({ type: "conversation.item.truncate", item_id: id, content_index: 0, audio_end_ms: Math.floor(1000 * played) });
      this.#socket.send({ type: "conversation.item.retrieve", item_id: id });
      this.#view.cutOff(id);
    }
    this.#replies.clear();
    this.#unsaid = [];
  }
}
