// The voice picker: one voice, or several with a share each.
import * as api from "../api.js";
import { byId, element, percent } from "../dom.js";

const MOST_VOICES = 4;
const rows = byId("voices");
const addButton = byId("add-voice");
const languageNames = new Intl.DisplayNames("en", { type: "language" });
let voices = [];

const terms = () => [...rows.children].map(({ children: [select, slider] }) => [select.value, slider.valueAsNumber]);

/** The choice as the server writes it, such as "af_bella(70)+af_sky(30)". */
export function chosenVoice() {
  const chosen = terms();
  return chosen.length > 1 ? chosen.map(([name, weight]) => `${name}(${weight})`).join("+") : chosen[0]?.[0];
}

export async function loadVoices(signal) {
  if (voices.length) return;
  addButton.disabled = true;
  const answer = await api.json("voices", { signal });
  voices = answer.voices;
  addRow(answer.default);
  addButton.onclick = () => addRow(unusedVoice().name).focus();
}

function unusedVoice() {
  const used = terms().map(([name]) => name);
  const { language } = voices.find(({ name }) => name === used[0]);
  const unused = voices.filter(({ name }) => !used.includes(name));
  return unused.find((voice) => voice.language === language) ?? unused[0];
}

function addRow(name) {
  const groups = [...Map.groupBy(voices, (voice) => voice.language)].map(([language, members]) =>
    element("optgroup", { label: languageNames.of(language) }, ...members.map((voice) => new Option(voice.name))),
  );
  const select = element("select", { ariaLabel: "Voice" }, ...groups);
  select.value = name;
  const slider = element("input", { type: "range", min: 1, max: 100, value: 50, ariaLabel: "Weight", oninput: showShares });
  const remove = element("button", { type: "button", ariaLabel: "Remove this voice" }, "×");
  const row = element("div", { className: "row voice" }, select, slider, element("span", { className: "figure" }), remove);
  remove.onclick = () => {
    row.remove();
    showShares();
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
