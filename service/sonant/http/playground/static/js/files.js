// Files from the user: chosen with a button, or dropped anywhere on the page while a panel is open.
import { showProblem } from "./task.js";

export function onFiles(panel, button, input, receive) {
  button.onclick = () => input.click();
  input.onchange = () => {
    if (input.files.length) receive([...input.files]);
    input.value = ""; // so that choosing the same file again counts as a change
  };
  onDrop(panel, ({ items, files }) => {
    const folder = [...items].map((item) => item.webkitGetAsEntry()).find((entry) => entry?.isDirectory);
    if (folder) showProblem(panel, `${folder.name} is a folder. Open it, and drop the sounds in it.`);
    else if (files.length) receive([...files]);
    else showProblem(panel, "What was dropped is not a file. Save it first, then drop the file.");
  });
}

/** Left to itself, a browser opens a dropped file in place of the page. */
export function onDrop(panel, dropped) {
  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, (event) => {
      if (panel.hidden || !event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      panel.classList.toggle("dragging", type === "dragover");
      if (type === "drop") dropped(event.dataTransfer);
    });
  }
}

/** A browser reads a file only when it is used, and refuses if it is no longer what was chosen. */
export async function checkReadable(file) {
  await file.slice(0, 1).arrayBuffer().catch(() => {
    throw new Error(`${file.name} can no longer be read: it was moved, changed or deleted. Choose it again.`);
  });
}
