// @ts-check
/// <reference lib="dom" />

const THEMES = ["auto", "dark", "light"];

/**
 * Makes a button step through the themes. `auto` follows the system.
 *
 * @param {HTMLElement} button
 */
export function bindTheme(button) {
  let index = Math.max(0, THEMES.indexOf(storage()?.getItem("theme") ?? ""));
  const show = () => {
    document.documentElement.dataset.theme = THEMES[index];
    button.textContent = `Theme: ${THEMES[index]}`;
  };
  button.addEventListener("click", () => {
    index = (index + 1) % THEMES.length;
    storage()?.setItem("theme", THEMES[index]);
    show();
  });
  show();
}

/** A browser that blocks site data throws at the mere mention of its storage. */
function storage() {
  try {
    return globalThis.localStorage;
  } catch {
    return undefined;
  }
}
