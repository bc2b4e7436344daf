// What the user has entered is kept for as long as the browser's tab is open, so a reload or Back loses nothing.

export const recall = (name) => JSON.parse(sessionStorage.getItem(`sonant-${name}`));

export function keep(name, value) {
  try {
    sessionStorage.setItem(`sonant-${name}`, JSON.stringify(value));
  } catch {
    sessionStorage.removeItem(`sonant-${name}`); // a text of some megabytes does not fit, and an older one must not return
  }
}

/** The forms turn off the browser's own refilling, which goes by position and so confuses the sliders. */
export function keepFields() {
  for (const field of document.querySelectorAll("[data-kept]")) {
    field.value = recall(field.id) ?? field.value;
    field.addEventListener("input", () => keep(field.id, field.value));
  }
}
