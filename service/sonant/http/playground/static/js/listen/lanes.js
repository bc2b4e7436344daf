// What was heard: a verdict in words, and a lane of events for each sound.
import { byId, element, length, percent, span } from "../dom.js";
import { place } from "./timeline.js";

const NAMED_IN_VERDICT = 3;
const LOWEST_SCORE = 0.5; // the default threshold of /detect
const SURE_SCORE = 0.7;

const secondsOf = (events) => events.reduce((sum, { start, end }) => sum + end - start, 0);
const bestScore = (events) => events.reduce((best, { score }) => Math.max(best, score), 0);

/** `answer` is that of /detect, and `labelled` whether it was given labels. A click on an event calls `play(event)`. */
export function showLanes(answer, labelled, play) {
  // Events come by start, so the lanes are in order of first appearance.
  const sounds = [...Map.groupBy(answer.events, ({ label }) => label)];
  byId("verdict").textContent = sounds.length ? verdict(sounds) : labelled ? "No label fits" : "No known sound was heard";
  byId("remarks").textContent = [
    !sounds.length && labelled && "Try other words, or clear the labels to have the sounds named.",
    answer.lost_seconds > 0 && `The file is damaged: ${length(answer.lost_seconds)} of it was heard as silence.`,
  ].filter(Boolean).join(" ");
  byId("legend").hidden = !sounds.length;
  byId("lanes").replaceChildren(...sounds.map(([label, events]) => lane(label, events, play)));
}

/** The sounds that are sure come first, and the longest among those. */
function verdict(sounds) {
  const ranked = sounds
    .map(([label, events]) => ({ label, weak: bestScore(events) < SURE_SCORE, seconds: secondsOf(events) }))
    .sort((one, other) => one.weak - other.weak || other.seconds - one.seconds);
  const named = ranked.slice(0, NAMED_IN_VERDICT).map(({ label, weak }) => (weak ? `perhaps ${label}` : label)).join(", ");
  return sounds.length > NAMED_IN_VERDICT ? `${named} and ${sounds.length - NAMED_IN_VERDICT} more` : named;
}

function lane(label, events, play) {
  const bars = element("div", { className: "lane" });
  for (const event of events) {
    const strength = (event.score - LOWEST_SCORE) / (1 - LOWEST_SCORE);
    const description = `${span(event)}, score ${percent(event.score)}`;
    const bar = element("button", {
      title: description,
      ariaLabel: `Play ${label}, ${description}`,
      style: `--start: ${place(event.start)}; width: ${place(event.end - event.start)}; --strength: ${strength}`,
    });
    bar.onclick = (click) => {
      click.stopPropagation();
      play(event);
    };
    bars.append(bar);
  }
  const summary = `${length(secondsOf(events))} · ${percent(bestScore(events))}`;
  const figure = element("span", { className: "figure", title: "How long it is heard, and its best score" }, summary);
  return element("li", {}, element("div", { className: "lane-title" }, element("span", { className: "label" }, label), figure), bars);
}
