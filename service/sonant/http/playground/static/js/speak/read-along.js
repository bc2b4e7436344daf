// Lights up each word in the text box as it is spoken.
import { byId } from "../dom.js";

const [frame, copy, highlight] = ["script-frame", "script-copy", "highlight"].map(byId);

/** Keeps the unseen copy equal to the text. The space gives a last, empty line its height. */
export function mirror(text) {
  copy.textContent = `${text} `;
}

export class ReadAlong {
  #words = [];
  #shown = -1;
  // The server counts code points and JavaScript counts UTF-16 units: an emoji is one, and two.
  #cursor = { points: 0, units: 0 };
  // The text moves when the window changes shape, and has no layout at all while its panel is closed.
  #layout = new ResizeObserver(() => this.#light(true));

  constructor(text) {
    this.text = text;
    mirror(text);
    this.#layout.observe(frame);
  }

  /** The words' times count from `seconds` into the sound. */
  add(words, seconds) {
    for (const { word, start, offset } of words) {
      const from = this.#unitsBefore(offset);
      this.#words.push({ start: seconds + start, from, to: Math.min(from + word.length, this.text.length) });
    }
  }

  /** Speech that is paused before its first word shows that word, which is where it will go on. */
  show(seconds, paused) {
    let index = paused && this.#words.length ? Math.max(0, this.#shown) : this.#shown;
    while (this.#words[index + 1]?.start < seconds) index++;
    if (index === this.#shown) return;
    this.#shown = index;
    // Someone who has scrolled away from the last word is reading elsewhere.
    const top = highlight.offsetTop - frame.scrollTop;
    this.#light(highlight.hidden || (top > -highlight.offsetHeight && top < frame.clientHeight));
  }

  clear() {
    this.#layout.disconnect();
    highlight.hidden = true;
  }

  #light(following) {
    if (this.#shown < 0) return;
    const range = new Range();
    range.setStart(copy.firstChild, this.#words[this.#shown].from);
    range.setEnd(copy.firstChild, this.#words[this.#shown].to);
    const word = range.getBoundingClientRect();
    const origin = copy.getBoundingClientRect();
    const box = { left: word.left - origin.left, top: word.top - origin.top, width: word.width, height: word.height };
    for (const [side, pixels] of Object.entries(box)) highlight.style[side] = `${pixels}px`;
    highlight.dataset.word = range.toString();
    highlight.hidden = false;
    if (following && (box.top < frame.scrollTop || box.top + 2 * box.height > frame.scrollTop + frame.clientHeight)) {
      frame.scrollTop = box.top - frame.clientHeight / 4;
    }
  }

  #unitsBefore(points) {
    if (points < this.#cursor.points) this.#cursor = { points: 0, units: 0 };
    for (const cursor = this.#cursor; cursor.points < points; cursor.points++) {
      cursor.units += this.text.codePointAt(cursor.units) > 0xffff ? 2 : 1;
    }
    return this.#cursor.units;
  }
}
