// Light or dark: the system's choice, unless the user makes one. The colours
// are in theme.css.

/** @typedef {"light" | "dark" | ""} Theme Empty for the system's. */

const system = matchMedia("(prefers-color-scheme: dark)");
/** @type {Theme} */
let chosen = "";
/** @type {(() => void)[]} */
const listeners = [];

export function isDark() {
  return chosen ? chosen === "dark" : system.matches;
}

/** @param {Theme} theme */
export function setTheme(theme) {
  chosen = theme;
  const { dataset } = document.documentElement;
  const name = isDark() ? "dark" : "light";
  if (dataset.theme === name) return;
  dataset.theme = name;
  for (const listener of listeners) listener();
}

/** @param {() => void} listener */
export function onThemeChange(listener) {
  listeners.push(listener);
}

/**
 * A variable of the style sheets, for a canvas. It is slow: ask once a drawing.
 * @param {string} name As "text" for --text.
 */
export function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(
    `--${name}`,
  );
}

system.addEventListener("change", () => setTheme(chosen));
setTheme(chosen);
