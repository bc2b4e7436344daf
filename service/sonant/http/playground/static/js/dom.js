// Small helpers for the page. Text only ever goes in as text nodes, never as HTML.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** For a button that starts and stops something, which the second click of a double click would undo. */
export function onToggle(button, toggle) {
  button.onclick = (event) => {
    event.preventDefault();
    if (event.detail < 2) toggle();
  };
}

/** Makes a change in a box that scrolls, and follows its end unless the user has scrolled back. */
export function keepEndInView(box, change) {
  const wasAtEnd = box.scrollHeight - box.scrollTop - box.clientHeight < 8;
  change();
  if (wasAtEnd) box.scrollTop = box.scrollHeight;
}

export const percent = (share) => `${Math.round(share * 100)}%`;

/** 75.2 becomes "1:15", or "1:15.2" with one decimal; 3675 becomes "1:01:15". */
export function clock(seconds, decimals = 0) {
  const [whole, fraction] = seconds.toFixed(decimals).split(".");
  const two = (number) => String(number).padStart(2, "0");
  const minutes = Math.floor(whole / 60);
  const start = minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${two(minutes % 60)}`;
  return `${start}:${two(whole % 60)}${fraction ? `.${fraction}` : ""}`;
}

/** Enough that a span of this length does not look empty. */
const decimalsFor = (seconds) => [2, 0.2, 0.02].filter((step) => seconds < 0.999 * step).length;

export const length = (seconds) => clock(seconds, decimalsFor(seconds));

export const span = ({ start, end }) => [start, end].map((time) => clock(time, decimalsFor(end - start))).join("–");

export function saveAs(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
