// Light or dark. It is the reader's choice, so it outlasts Back and a reload, and is no part of a link.

import { go, state } from "./address.js";

// A browser may forbid storage to a file.
function stored(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

const { dataset: chosen } = document.documentElement;
chosen.theme = state().theme ?? stored((storage) => storage.getItem("scrimmage-theme")) ?? "";

export const isDark = () =>
  chosen.theme ? chosen.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;

export function switchTheme() {
  chosen.theme = isDark() ? "light" : "dark";
  stored((storage) => storage.setItem("scrimmage-theme", chosen.theme));
  if (state().theme) go({ theme: null });
}
