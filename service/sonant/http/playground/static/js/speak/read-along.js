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
  #origin;
  // The server counts code points and JavaScript counts UTF-16 units: an emoji is one, and two.
  #cursor;

  constructor(text) {
    this.text = text;
    mirror(text);
  }

  /** The words added from now on count from this place in the text and in the sound. */
  countFrom(units, seconds) {
    this.#origin = { units, seconds };
    this.#cursor = { points: 0, units };
  }

  /** Gives the index at which the last word ends. */
  add(words) {
    for (const { word, start, offset } of words) {
      const from = this.#unitsBefore(offset);
      this.#words.push({ start: this.#origin.seconds + start, from, to: Math.min(from + word.length, this.text.length) });
    }
    return this.#words.at(-1).to;
  }

  show(seconds) {
    let index = this.#shown;
    while (this.#words[index + 1]?.start < seconds) index++;
    if (index === this.#shown) return;
    this.#shown = index;
    // Someone who has scrolled away from the last word is reading elsewhere.
    const top = highlight.offsetTop - frame.scrollTop;
    const following = highlight.hidden || (top > -highlight.offsetHeight && top < frame.clientHeight);
    const range = new Range();
    range.setStart(copy.firstChild, this.#words[index].from);
    range.setEnd(copy.firstChild, this.#words[index].to);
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

  clear() {
    highlight.hidden = true;
  }

  #unitsBefore(points) {
    if (points < this.#cursor.points) this.#cursor = { points: 0, units: this.#origin.units };
    for (const cursor = this.#cursor; cursor.points < points; cursor.points++) {
      cursor.units += this.text.codePointAt(cursor.units) > 0xffff ? 2 : 1;
    }
    return this.#cursor.units;
  }
}
