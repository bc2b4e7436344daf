// Teaching a sound from clips, and the list of those that the server has.
import * as api from "../api.js";
import { byId, element } from "../dom.js";
import { Task } from "../task.js";

function verdict({ own, counter_examples: counter, others }) {
  const found = own.tried ? `Found ${own.matched} of its ${own.tried} clips, each held out.` : "One clip, so none was held out.";
  const against = counter.tried ? `${counter.matched} of ${counter.tried} counter-examples and ` : "";
  return `${found} Mistook ${against}${others.matched} of ${others.tried} other sounds for it.`;
}

/** `addLabel(name)` is called when the user picks a sound. */
export function setUpTaught(panel, addLabel) {
  const [details, form] = ["teaching", "teach-form"].map(byId);
  const listing = new Task(panel);
  const teaching = new Task(panel, (running) => {
    byId("teach").disabled = running;
    byId("teach-status").textContent = running ? "Learning…" : "";
  });

  const show = async (path, options) => byId("taught").replaceChildren(...(await api.json(path, options)).sounds.map(row));

  function row(sound) {
    const { name } = sound;
    // The clips are not kept, so a slip of the hand must not delete a sound.
    const remove = ({ target, detail }) => {
      if (target.textContent === "Delete") target.textContent = "Delete for good?";
      else if (detail < 2) listing.run((signal) => show("sounds/remove", { body: { name }, signal }));
    };
    return element(
      "p",
      { className: "row" },
      element("button", { title: "Use as a label", onclick: () => addLabel(name) }, name),
      element("span", { className: "status" }, verdict(sound)),
      element("button", { className: "link", onclick: remove }, "Delete"),
    );
  }

  details.ontoggle = () => details.open && listing.runInBackground((signal) => show("sounds", { signal }));
  form.onsubmit = (event) => {
    event.preventDefault();
    teaching.run(async (signal) => {
      const fields = { name: byId("teach-name").value, file: [...byId("teach-clips").files], not: [...byId("teach-not").files] };
      await api.json("sounds", { body: api.form(fields), signal });
      form.reset();
      await show("sounds", { signal });
    });
  };
}
