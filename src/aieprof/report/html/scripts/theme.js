/** Light or dark: as the system prefers, until the reader chooses. Paper is always light. */

import { recall } from "./state.js";

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const themeButton = document.getElementById("theme");
/** @type {string | undefined} */
let chosenTheme = recall("theme", () => chosenTheme);

export function applyTheme(onPaper = false) {
  const dark = !onPaper && (chosenTheme ? chosenTheme === "dark" : prefersDark.matches);
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  themeButton?.replaceChildren(dark ? "Light" : "Dark");
  document.dispatchEvent(new Event("theme"));
}

/** @param {() => void} listener */
export function onThemeChange(listener) {
  document.addEventListener("theme", listener);
}

applyTheme();
prefersDark.addEventListener("change", () => applyTheme(matchMedia("print").matches));
themeButton?.addEventListener("click", () => {
  chosenTheme = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
  applyTheme();
});
