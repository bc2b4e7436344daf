// The user's own readings: a row for each word, kept in this browser.
import { byId, element } from "../dom.js";

const STORED_AS = "sonant-lexicon";
const rows = byId("lexicon");

const typed = () => [...rows.children].map((row) => [...row.children].map((field) => field.value.trim()));

const entries = () => typed().filter((pair) => pair.every(Boolean));

/** The rows that are filled in, as the server takes them, if there are any. */
export const lexicon = () => (entries().length ? Object.fromEntries(entries()) : undefined);

function addRow([written, said] = ["", ""]) {
  const field = (value, ariaLabel, example) =>
    element("input", { value, ariaLabel, placeholder: example, spellcheck: false, autocapitalize: "off" });
  rows.append(element("div", { className: "row" }, field(written, "Word as written", "SQL"), field(said, "Say it as", "sequel")));
}

function show() {
  const count = entries().length;
  byId("fixes").textContent = count ? ` · ${count} ${count === 1 ? "fix" : "fixes"}` : "";
  if (typed().every((pair) => pair.every(Boolean))) addRow();
}

function load() {
  rows.replaceChildren();
  JSON.parse(localStorage.getItem(STORED_AS))?.forEach(addRow);
  show();
}

export function setUpLexicon() {
  load();
  addEventListener("storage", load); // or this tab's next edit would erase another's
  rows.oninput = () => {
    localStorage.setItem(STORED_AS, JSON.stringify(entries()));
    show();
  };
}
