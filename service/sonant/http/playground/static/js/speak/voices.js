// The voice picker: one voice, or several with a share each.
import * as api from "../api.js";
import { byId, element, percent } from "../dom.js";
import { keep, recall } from "../storage.js";

const MOST_VOICES = 4;
const rows = byId("voices");
const addButton = byId("add-voice");
const languageNames = new Intl.DisplayNames("en", { type: "language" });
let voices = [];
const otherPickers = [];

const terms = () => [...rows.children].map(({ children: [select, slider] }) => [select.value, slider.valueAsNumber]);

const announceChange = () => rows.dispatchEvent(new Event("input", { bubbles: true }));

/** The choice as the server writes it, such as "af_bella(70)+af_sky(30)". */
export function chosenVoice() {
  const chosen = terms();
  return chosen.length > 1 ? chosen.map(([name, weight]) => `${name}(${weight})`).join("+") : chosen[0]?.[0];
}

/** Shows the voices that were chosen before a reload, without waiting for the server's list. */
export function setUpVoices() {
  recall("voices")?.forEach(([name, weight]) => addRow(name, weight));
  rows.oninput = () => {
    showShares();
    keep("voices", terms());
  };
  addButton.onclick = () => {
    addRow(unusedVoice().name).focus();
    announceChange();
  };
}

/** Has a picker of one voice, in another panel, filled whenever the voices are listed. */
export function offerVoicesIn(select) {
  otherPickers.push(select);
  select.oninput = () => keep(select.id, select.value);
}

/** Lists the server's voices, and keeps those that are chosen if it still has them. */
export async function loadVoices(signal) {
  const answer = await api.json("voices", { signal });
  voices = answer.voices;
  for (const select of rows.querySelectorAll("select")) {
    if (voices.some(({ name }) => name === select.value)) offerVoices(select, select.value);
    else select.parentNode.remove();
  }
  for (const select of otherPickers) offerVoices(select, voices.find(({ name }) => name === recall(select.id))?.name ?? answer.default);
  if (!rows.children.length) addRow(answer.default);
  showShares();
}

function unusedVoice() {
  const used = terms().map(([name]) => name);
  const { language } = voices.find(({ name }) => name === used[0]);
  const unused = voices.filter(({ name }) => !used.includes(name));
  return unused.find((voice) => voice.language === language) ?? unused[0];
}

function offerVoices(select, chosen) {
  const groups = [...Map.groupBy(voices, (voice) => voice.language)].map(([language, members]) =>
    element("optgroup", { label: languageNames.of(language) }, ...members.map((voice) => new Option(voice.name))),
  );
  select.replaceChildren(...groups);
  select.value = chosen;
}

function addRow(name, weight = 50) {
  const select = element("select", { ariaLabel: "Voice" }, new Option(name));
  if (voices.length) offerVoices(select, name);
  const slider = element("input", { type: "range", min: 1, max: 100, value: weight, ariaLabel: "Weight" });
  const remove = element("button", { type: "button", className: "remove", ariaLabel: "Remove this voice" }, "×");
  const row = element("div", { className: "row voice" }, select, slider, element("span", { className: "figure" }), remove);
  remove.onclick = () => {
    row.remove();
    announceChange();
    addButton.focus();
  };
  rows.append(row);
  showShares();
  return select;
}

function showShares() {
  const weights = terms().map(([, weight]) => weight);
  const total = weights.reduce((sum, weight) => sum + weight);
  rows.querySelectorAll(".figure").forEach((figure, index) => (figure.textContent = percent(weights[index] / total)));
  addButton.disabled = weights.length >= Math.min(MOST_VOICES, voices.length);
}
