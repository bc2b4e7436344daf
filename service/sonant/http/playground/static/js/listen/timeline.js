// The timeline under the spectrogram: a ruler, a lane for each label, and the playhead.
import { byId, clock, element, percent } from "../dom.js";

const MOST_LANES = 6;
const MOST_TICKS = 8;
const TICK_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600];
const [timeline, playhead, audio] = ["timeline", "playhead", "sound"].map(byId);

export function showTimeline({ scores, windows }) {
  const duration = windows.at(-1).end;
  const place = (seconds) => `${(100 * seconds) / duration}%`;
  byId("ruler").replaceChildren(...ticks(duration, place));
  byId("lanes").replaceChildren(...lanes(scores, windows, place));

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

function lanes(scores, windows, place) {
  // Windows may overlap: each is drawn up to the middle of what it shares with its neighbour.
  const edges = [0, ...windows.slice(1).map(({ start }, index) => (start + windows[index].end) / 2), windows.at(-1).end];
  const all = scores.map(({ label, score }) => {
    const shares = windows.map((window) => window.scores.find((entry) => entry.label === label).score);
    return { label, score, shares, peak: shares.reduce((most, share) => Math.max(most, share), score) };
  });
  // A sound that is heard once in an hour deserves its lane.
  const shown = new Set(all.toSorted((one, other) => other.peak - one.peak).slice(0, MOST_LANES));
  return all.filter((lane) => shown.has(lane)).map(({ label, score, shares }) => {
    const cells = shares.map((share, index) =>
      element("span", {
        title: `${clock(windows[index].start)}–${clock(windows[index].end)}: ${percent(share)}`,
        style: `left: ${place(edges[index])}; width: ${place(edges[index + 1] - edges[index])}; opacity: ${share}`,
      }),
    );
    const figure = element("span", { className: "figure", title: "For the whole sound" }, percent(score));
    return element("li", {}, element("span", {}, label), figure, element("div", { className: "lane" }, ...cells));
  });
}
