// The URL's hash is the one home of view state. It is written only in answer to the user, and at once.

import { h } from "./dom.js";

let listener;
let shown;

export const state = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

const hashOf = (fields) =>
  `#${new URLSearchParams(Object.entries(fields).filter(([, value]) => value != null && value !== ""))}`;

// A link to another view. Only the theme carries over.
export const hrefTo = (fields) => hashOf({ ...fields, theme: state().theme });

// Changes part of the state; null removes a field. Back leaves the view, rather than undoing each step in it.
export function go(changes) {
  location.replace(hashOf({ ...state(), ...changes }));
  announce();
}

export function onAddress(callback) {
  listener = callback;
  addEventListener("hashchange", announce);
  announce();
}

function announce() {
  if (location.hash === shown) return;
  shown = location.hash;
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

export function chooser(field, label, options) {
  const onchange = (event) => go({ [field]: event.target.value });
  const choices = [["", label], ...options].map(([value, text]) => h("option", { value }, text));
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
