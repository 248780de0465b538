// The URL's hash is the one home of view state. It is written only in answer to the user, and at once.

import { h } from "./dom.js";

let listener;

export const state = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export const hrefTo = (fields) =>
  `#${new URLSearchParams(Object.entries(fields).filter(([, value]) => value != null && value !== ""))}`;

// Changes part of the state; null removes a field. Back leaves the view, rather than undoing each step in it.
export function go(changes) {
  history.replaceState(history.state, "", hrefTo({ ...state(), ...changes }));
  announce();
}

export function onAddress(callback) {
  listener = callback;
  addEventListener("popstate", announce);
  announce();
}

function announce() {
  listener(state());
}

// Browsers drop changes of address that come too fast, as they would from a held key or a wheel.
let lastRepeat = -Infinity;
export function tooSoon(event) {
  if (event.timeStamp - lastRepeat < 70) return true;
  lastRepeat = event.timeStamp;
  return false;
}

// Controls that stand for one field. `syncControls` makes them show the state.
export function searchBox(field, label) {
  const oninput = (event) => go({ [field]: event.target.value });
  return h("input", { type: "search", placeholder: label, "aria-label": label, "data-field": field, oninput });
}

export function chooser(field, label, options, { optional = true } = {}) {
  const onchange = (event) => go({ [field]: event.target.value });
  const choices = (optional ? [["", label], ...options] : options).map(([value, text]) => h("option", { value }, text));
  return h("select", { "aria-label": label, "data-field": field, onchange }, choices);
}

export function switcher(field, options) {
  const button = ([value, text]) =>
    h("button", { "data-field": field, value, onclick: () => go({ [field]: value }) }, text);
  return h("div.switcher", options.map(button));
}

export function syncControls(root, fields) {
  for (const control of root.querySelectorAll("[data-field]")) {
    const value = fields[control.dataset.field] ?? "";
    if (control.tagName === "BUTTON") control.setAttribute("aria-pressed", control.value === value);
    else if (control.value !== value) control.value = value;
  }
}
