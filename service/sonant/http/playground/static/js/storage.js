// What the user has entered is kept for as long as the browser's tab is open, so a reload or Back loses nothing.

/** The server's path. Behind a proxy, other servers may have other paths at this address, and share the storage. */
export const PREFIX = new URL(".", location).pathname;

const storedAs = (name) => `sonant${PREFIX}${name}`;

export const recall = (name) => JSON.parse(sessionStorage.getItem(storedAs(name)));

export function keep(name, value) {
  try {
    sessionStorage.setItem(storedAs(name), JSON.stringify(value));
  } catch {
    sessionStorage.removeItem(storedAs(name)); // a text of some megabytes does not fit, and an older one must not return
  }
}

/** The forms turn off the browser's own refilling, which goes by position and so confuses the sliders. */
export function keepFields() {
  for (const field of document.querySelectorAll("[data-kept]")) {
    const property = field.type === "checkbox" ? "checked" : "value";
    field[property] = recall(field.id) ?? field[property];
    field.addEventListener("input", () => keep(field.id, field[property]));
  }
}
