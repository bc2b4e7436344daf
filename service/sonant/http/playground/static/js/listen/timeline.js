// The timeline under the spectrogram: a ruler, a lane of events for each sound, and the playhead.
import { byId, clock, element, length, percent, span } from "../dom.js";

const NAMED_IN_VERDICT = 3;
const MOST_TICKS = 8;
const TICK_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600];
const [timeline, playhead, audio] = ["timeline", "playhead", "sound"].map(byId);
let duration = 0;
/** The event that was clicked, until it ends or the listener moves elsewhere. */
let playing = null;
let nextFrame;

const place = (seconds) => `${(100 * seconds) / duration}%`;
const secondsOf = (events) => events.reduce((sum, { start, end }) => sum + end - start, 0);

/** `answer` is that of /detect. `labelled` is whether it was given labels. */
export function showTimeline(answer, labelled) {
  duration = answer.duration;
  playing = null;
  // Events come by start, so the lanes are in order of first appearance.
  const sounds = [...Map.groupBy(answer.events, ({ label }) => label)];
  byId("verdict").textContent = sounds.length ? verdict(sounds) : labelled ? "No label fits" : "No known sound was heard";
  byId("remarks").textContent = [
    !sounds.length && labelled && "Try other words, or clear the labels to have the sounds named.",
    answer.lost_seconds > 0 && `The file is damaged: ${length(answer.lost_seconds)} of it was heard as silence.`,
  ].filter(Boolean).join(" ");
  byId("ruler").replaceChildren(...ticks());
  byId("lanes").replaceChildren(...sounds.map(lane));
}

function verdict(sounds) {
  const longest = sounds.toSorted(([, one], [, other]) => secondsOf(other) - secondsOf(one));
  const named = longest.slice(0, NAMED_IN_VERDICT).map(([label]) => label).join(", ");
  return sounds.length > NAMED_IN_VERDICT ? `${named} and ${sounds.length - NAMED_IN_VERDICT} more` : named;
}

function ticks() {
  const step = TICK_SECONDS.find((seconds) => duration / seconds <= MOST_TICKS) ?? duration;
  return Array.from({ length: Math.ceil((0.9 * duration) / step) }, (_, index) =>
    element("span", { style: `left: ${place(index * step)}` }, clock(index * step)),
  );
}

function lane([label, events]) {
  const bars = element("div", { className: "lane" });
  for (const event of events) {
    const bar = element("button", {
      title: `${span(event)}, score ${percent(event.score)}`,
      ariaLabel: `Play ${label}, ${span(event)}`,
      style: `--start: ${place(event.start)}; width: ${place(event.end - event.start)}; --score: ${event.score}`,
    });
    bar.onclick = (click) => {
      click.stopPropagation();
      play(event.start, event);
    };
    bars.append(bar);
  }
  const figure = element("span", { className: "figure", title: "How long it is heard" }, length(secondsOf(events)));
  return element("li", {}, element("span", { className: "label" }, label), figure, bars);
}

function play(seconds, event = null) {
  if (audio.hidden) return;
  playing = event;
  audio.currentTime = seconds;
  audio.play().catch(() => {}); // paused before it began, or an error that the element reports
}

function follow() {
  if (playing && audio.currentTime >= playing.end) audio.pause();
  playhead.hidden = !audio.currentTime || audio.ended;
  playhead.style.left = place(Math.min(audio.currentTime, duration));
  cancelAnimationFrame(nextFrame);
  if (!audio.paused) nextFrame = requestAnimationFrame(follow);
}

export function setUpTimeline() {
  // A page in the background gets no frames, but still gets "timeupdate".
  audio.onplay = audio.ontimeupdate = audio.onemptied = follow;
  audio.onpause = () => audio.paused && (playing = null);
  audio.onseeking = () => {
    if (playing && (audio.currentTime < playing.start - 0.01 || audio.currentTime > playing.end)) playing = null;
  };
  timeline.onclick = ({ clientX }) => {
    const { left, width } = timeline.getBoundingClientRect();
    play((duration * (clientX - left)) / width);
  };
}
