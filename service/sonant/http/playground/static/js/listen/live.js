// The sounds and words of a recording that is still being made.
import { byId, clock, element, keepEndInView, percent, span } from "../dom.js";
import { capture } from "../microphone.js";
import { Socket } from "../socket.js";

const SAMPLE_RATE = 48_000;
const list = byId("live");

function row(report) {
  const { type, label, score, text, kind, message, time, start = time } = report;
  const when = type === "event" ? span(report) : `${clock(start)}${type === "started" ? "–…" : ""}`;
  const what = label
    ? [element("span", { className: "label" }, label), element("span", { className: "figure" }, percent(score))]
    : [kind === "speech" ? element("q", {}, text) : element("span", { className: "status" }, text ?? message)];
  return element("li", { start, className: type }, element("time", {}, when), ...what);
}

/** A sound's later report takes the place of its first. Rows are in order of time, though words come later than sounds. */
function show(report, started) {
  started.get(report.id)?.remove();
  started.delete(report.id);
  if (report.type === "withdrawn") return;
  const added = row(report);
  if (report.type === "started") started.set(report.id, added);
  const earlier = [...list.children].findLast(({ start }) => start <= added.start);
  list.insertBefore(added, earlier ? earlier.nextSibling : list.firstChild);
  if (list.children.length === 1) list.scrollIntoView({ block: "nearest" });
}

export const clearLive = () => list.replaceChildren();

/** Lists what `/listen` hears in the stream, until `signal` aborts. */
export async function showLive(stream, { labels, words }, signal) {
  const [socket, started] = [new Socket(), new Map()];
  socket.send({ sample_rate: SAMPLE_RATE, words, ...(labels.length && { labels }) });
  await capture(stream, SAMPLE_RATE, (block) => socket.send(block), signal);
  const received = (report) => report.type && keepEndInView(list, () => show(report, started));
  await socket.run("listen", received, signal).catch((error) => {
    throw new Error(`${error.message} The recording goes on, but nothing more is shown until you stop it.`);
  });
}
