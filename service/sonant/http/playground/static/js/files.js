// A file from the user: chosen with a button, or dropped anywhere on the page while a panel is open.

export function onFile(panel, button, input, receive) {
  button.onclick = () => input.click();
  input.onchange = () => {
    if (input.files.length) receive(input.files[0]);
    input.value = ""; // so that choosing the same file again counts as a change
  };
  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, (event) => {
      if (panel.hidden || !event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      panel.classList.toggle("dragging", type === "dragover");
      if (type === "drop") receive(event.dataTransfer.files[0]);
    });
  }
}
