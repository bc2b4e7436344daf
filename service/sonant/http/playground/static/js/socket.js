// WebSockets to the server.
import * as api from "./api.js";
import { subprotocols } from "./key.js";
import { whenAborted } from "./task.js";

/** What is sent before the connection opens is kept until then. */
export class Socket {
  #socket = null;
  #unsent = [];

  /** A buffer goes as it is, and anything else as JSON. */
  send(message) {
    const data = message instanceof ArrayBuffer ? message : JSON.stringify(message);
    if (this.#unsent) this.#unsent.push(data);
    else if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(data);
  }

  /** Connects, and calls `received` with each message. Fails when the server or `signal` ends it, with the server's reason. */
  async run(path, received, signal) {
    // A browser hides why a socket was refused, so a plain request first asks for the key, or gives the reason.
    await api.json("voices", { signal });
    const url = new URL(path, location);
    url.protocol = url.protocol.replace("http", "ws");
    const socket = (this.#socket = new WebSocket(url, subprotocols()));
    whenAborted(signal, () => socket.close());
    socket.onopen = () => {
      for (const data of this.#unsent) socket.send(data);
      this.#unsent = null;
    };
    let last;
    socket.onmessage = ({ data }) => received((last = JSON.parse(data)));
    const { reason } = await new Promise((resolve) => (socket.onclose = resolve));
    signal.throwIfAborted();
    api.events.dispatchEvent(new Event("failed"));
    const refused = "The server could not be reached by a WebSocket. A proxy in front of it must pass them on.";
    throw new Error(last?.error?.message || reason || (this.#unsent ? refused : "The connection to the server broke."));
  }
}
