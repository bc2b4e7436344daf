// The user's own readings: a row for each word, kept in this browser. A row that the server refuses is left out.
import * as api from "../api.js";
import { byId, element } from "../dom.js";
import { playButton } from "../speaker.js";
import { chosenVoice } from "./voices.js";

const STORED_AS = "sonant-lexicon";
const rows = byId("lexicon");
/** For each entry that the server has checked, as JSON: why it was refused, or "" if it was not. */
const faults = new Map();

const entryOf = (row) => [...row.querySelectorAll("input")].map((field) => field.value.trim());
const isFilled = (entry) => entry.every(Boolean);
const entries = () => [...rows.children].map(entryOf).filter(isFilled);
const faultOf = (entry) => faults.get(JSON.stringify(entry));
const accepted = (filled) => filled.filter((entry) => !faultOf(entry));

/** The rows that the server accepts, as it takes them, if there are any. */
export async function lexicon(signal) {
  const filled = entries();
  await check(filled.filter((entry) => faultOf(entry) === undefined), signal);
  show();
  return accepted(filled).length ? Object.fromEntries(accepted(filled)) : undefined;
}

/** Checks all in one request, and halves a batch that is refused or that holds a word twice. */
async function check(batch, signal) {
  if (!batch.length) return;
  const body = { text: "a", lexicon: Object.fromEntries(batch) };
  const fault = await api.json("phonemize", { body, signal }).then(() => "", (error) => {
    if (error instanceof api.Refused) return error.message;
    throw error;
  });
  if (batch.length > 1 && (fault || Object.keys(body.lexicon).length < batch.length)) {
    for (const half of [batch.slice(0, batch.length / 2), batch.slice(batch.length / 2)]) await check(half, signal);
  } else {
    for (const entry of batch) faults.set(JSON.stringify(entry), fault);
  }
}

function addRow([written, said] = ["", ""]) {
  const field = (value, ariaLabel, example) =>
    element("input", { value, ariaLabel, placeholder: example, spellcheck: false, autocapitalize: "off" });
  const hear = playButton(byId("speak"), "Hear this word", async (signal) => {
    const body = { text: entryOf(row)[0], voice: chosenVoice(), lexicon: await lexicon(signal) };
    return api.blob("synthesize", { body, signal });
  });
  const fields = element("div", { className: "row" }, field(written, "Word as written", "SQL"), field(said, "Say it as", "sequel"), hear);
  const row = element("div", {}, fields, element("p", { className: "fault", role: "status" }));
  row.onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing || event.ctrlKey || event.metaKey) return;
    event.preventDefault(); // the form would start or stop the whole reading
    hear.click();
  };
  rows.append(row);
}

function show() {
  if (entries().length === rows.children.length) addRow();
  const used = new Map(accepted(entries()));
  for (const row of rows.children) {
    const entry = entryOf(row);
    const [written, said] = entry;
    const isOverruled = isFilled(entry) && used.get(written) !== said;
    const fault = faultOf(entry) || (isOverruled && "A later row fixes the same word.");
    const note = fault ? `Left out for now. ${fault}` : "";
    if (row.lastChild.textContent !== note) row.lastChild.textContent = note;
    for (const field of row.querySelectorAll("input")) field.ariaInvalid = String(Boolean(fault));
    row.querySelector(".play").disabled = !written || Boolean(fault);
  }
  const leftOut = rows.querySelectorAll(".fault:not(:empty)").length;
  const counts = [used.size && `${used.size} ${used.size === 1 ? "fix" : "fixes"}`, leftOut && `${leftOut} left out`].filter(Boolean);
  byId("fixes").textContent = counts.length ? ` · ${counts.join(", ")}` : "";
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
