// The timeline under the spectrogram: a ruler, a lane for each label, and the playhead.
import { byId, clock, element, percent } from "../dom.js";

const [FEWEST_LANES, MOST_LANES] = [3, 8];
const FAINT = 0.05;
const PROMINENT = 0.15;
const MOST_TICKS = 8;
const TICK_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600];
const [timeline, playhead, audio] = ["timeline", "playhead", "sound"].map(byId);

export function showTimeline({ duration, scores, windows }) {
  // The last window may overlap the one before: they meet in the middle of what they share.
  const edges = [0, ...windows.slice(1).map(({ start }, index) => (start + windows[index].end) / 2), duration];
  const heard = tracks(scores, windows);
  const prominent = heard.filter(({ mean }, rank) => rank === 0 || mean >= PROMINENT);
  byId("verdict").textContent = prominent.map(({ label }) => label).join(", ");

  const place = (seconds) => `${(100 * seconds) / duration}%`;
  byId("ruler").replaceChildren(...ticks(duration, place));
  byId("lanes").replaceChildren(...heard.map((track) => lane(track, edges, place)));

  const follow = () => {
    playhead.hidden = !audio.currentTime || audio.ended;
    playhead.style.left = place(Math.min(audio.currentTime, duration));
    if (!audio.paused) requestAnimationFrame(follow);
  };
  audio.onplay = audio.onseeked = audio.onemptied = follow;
  timeline.onclick = ({ clientX }) => {
    if (audio.hidden) return;
    const { left, width } = timeline.getBoundingClientRect();
    audio.currentTime = (duration * (clientX - left)) / width;
    audio.play();
  };
}

function ticks(duration, place) {
  const step = TICK_SECONDS.find((seconds) => duration / seconds <= MOST_TICKS) ?? duration;
  return Array.from({ length: Math.ceil((0.9 * duration) / step) }, (_, index) =>
    element("span", { style: `left: ${place(index * step)}` }, clock(index * step)),
  );
}

/** The labels worth a lane, most heard first, each with its score in every window and its mean over time. */
function tracks(whole, windows) {
  const byLabel = Map.groupBy(windows.flatMap((window) => window.scores), (entry) => entry.label);
  const all = whole.map(({ label, score: mean }) => {
    const scores = byLabel.get(label).map((entry) => entry.score);
    return { label, scores, mean, peak: Math.max(...scores) };
  });
  // Chosen by peak, since a sound that is heard once in an hour deserves its lane.
  return all
    .sort((one, other) => other.peak - one.peak)
    .filter(({ peak }, rank) => rank < (peak < FAINT ? FEWEST_LANES : MOST_LANES))
    .sort((one, other) => other.mean - one.mean);
}

function lane({ label, scores, mean }, edges, place) {
  const cells = scores.map((score, index) =>
    element("span", {
      title: `${clock(edges[index])}–${clock(edges[index + 1])}: ${percent(score)}`,
      style: `left: ${place(edges[index])}; width: ${place(edges[index + 1] - edges[index])}; opacity: ${score}`,
    }),
  );
  const figure = element("span", { className: "figure", title: "The mean over time" }, percent(mean));
  return element("li", {}, element("span", {}, label), figure, element("div", { className: "lane" }, ...cells));
}
