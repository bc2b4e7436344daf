// The time axis: its zoom, its ruler and its spectrogram. Zooming widens it inside a frame that scrolls.
import { byId, clock, element } from "../dom.js";
import { Task } from "../task.js";
import { drawSpectrogram } from "./spectrogram.js";

const SHORTEST_VIEW_SECONDS = 5;
const ZOOM_STEP = 3;
const SETTLE_MS = 100;
const TICK_PIXELS = 70;
const TICK_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600];
const [frame, timeline, playhead, zoomIn, zoomOut] = ["timeline-frame", "timeline", "playhead", "zoom-in", "zoom-out"].map(byId);
// The whole recording is drawn once. When zoomed, the part in view is drawn again over it.
const [overview, detail] = ["spectrogram", "detail"].map(byId);
const [drawingOverview, drawingDetail] = [overview, detail].map(
  (canvas) => new Task(byId("listen"), (running) => (canvas.ariaBusy = String(running))),
);
let duration = 0;
let preview = null;
let zoom = 1;
let position = 0;
let drawn = { start: 0, width: 0 };
let settling;

/** A time as a CSS length along the timeline. */
export const place = (seconds) => `${(100 * seconds) / duration}%`;

export function timeAt(clientX) {
  const { left, width } = timeline.getBoundingClientRect();
  return (duration * (clientX - left)) / width;
}

function view() {
  const start = timeAt(frame.getBoundingClientRect().left);
  return { start, end: start + duration / zoom };
}

const isInView = (seconds) => view().start <= seconds && seconds <= view().end;

/** Scrolls until a time is at this share of the frame's width. */
const scrollTo = (seconds, share) => (frame.scrollLeft = ((seconds / duration) * zoom - share) * frame.clientWidth);

const wipe = (canvas) => canvas.getContext("2d").clearRect(0, 0, canvas.width, canvas.height);

/** An empty timeline for another recording. */
export function resetTimeline(seconds) {
  [duration, preview, drawn.start] = [seconds, null, 0];
  drawingOverview.stop();
  wipe(overview);
  overview.ariaBusy = "true";
  setZoom(1);
}

export function showPreview(blob) {
  preview = blob;
  drawingOverview.runInBackground((signal) => drawSpectrogram(overview, preview, { start: 0, end: duration }, signal));
  refresh();
}

/** Moves the playhead, or hides it at 0. The view follows it, unless the user has scrolled away. */
export function showPosition(seconds, jumped) {
  if (seconds && (jumped || isInView(position)) && !isInView(seconds)) scrollTo(seconds, 0.1);
  position = Math.min(seconds, duration);
  playhead.hidden = !seconds;
  playhead.style.left = `min(${place(position)}, 100% - 2px)`;
}

function setZoom(wanted, seconds = 0, share = 0) {
  const most = Math.max(1, duration / SHORTEST_VIEW_SECONDS);
  zoom = wanted < 1.01 ? 1 : Math.min(wanted, most);
  timeline.style.width = `${100 * zoom}%`;
  [zoomIn.disabled, zoomOut.disabled] = [zoom === most, zoom === 1];
  scrollTo(seconds, share);
  refresh();
}

function zoomBy(factor) {
  const { start, end } = view();
  setZoom(zoom * factor, position && isInView(position) ? position : (start + end) / 2, 0.5);
}

function refresh() {
  clearTimeout(settling);
  drawingDetail.stop();
  if (!frame.clientWidth) return; // hidden
  const { start, end } = view();
  drawn = { start, width: frame.clientWidth };
  const step = TICK_SECONDS.find((seconds) => (seconds / (end - start)) * frame.clientWidth >= TICK_PIXELS) ?? duration;
  const ticks = [];
  for (let seconds = Math.max(0, Math.floor(start / step) * step); seconds < Math.min(end, duration - step / 2); seconds += step) {
    ticks.push(element("span", { style: `left: ${place(seconds)}` }, clock(seconds)));
  }
  byId("ruler").replaceChildren(...ticks);
  if (zoom === 1 || !preview) return wipe(detail);
  detail.ariaBusy = "true";
  settling = setTimeout(() => {
    wipe(detail);
    Object.assign(detail.style, { left: place(start), width: place(end - start) });
    drawingDetail.runInBackground((signal) => drawSpectrogram(detail, preview, { start, end }, signal));
  }, SETTLE_MS);
}

export function setUpTimeline() {
  zoomIn.onclick = () => zoomBy(ZOOM_STEP);
  zoomOut.onclick = () => zoomBy(1 / ZOOM_STEP);
  // Not for scrolling down the lanes, nor for the jump that a resize causes.
  frame.onscroll = () => frame.clientWidth === drawn.width && view().start !== drawn.start && refresh();
  new ResizeObserver(() => {
    frame.style.setProperty("--view-width", `${frame.clientWidth}px`);
    scrollTo(drawn.start, 0);
    refresh();
  }).observe(frame);
  // A pinch on a trackpad also arrives as a wheel with Ctrl.
  frame.onwheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const share = (event.clientX - frame.getBoundingClientRect().left) / frame.clientWidth;
    setZoom(zoom * Math.exp(-event.deltaY / 200), timeAt(event.clientX), share);
  };
}
