// Keeps the reader's place: what was scrolled and focused in each entry of the browser's history.

import { fill, focusOn } from "./dom.js";

const MOST_KEPT = 20;
const visits = new Map();

// That of the present entry. It holds whatever is put on it.
export function presentVisit() {
  if (!history.state?.visit) history.replaceState({ visit: `${Date.now()} ${Math.random()}` }, "");
  const key = history.state.visit;
  const visit = visits.get(key) ?? {};
  visits.delete(key);
  visits.set(key, visit);
  if (visits.size > MOST_KEPT) visits.delete(visits.keys().next().value);
  return visit;
}

// An element forgets its scroll when it is taken out of the page.
export function leave(visit, stage) {
  const scrolled = [stage, ...stage.querySelectorAll("*")].filter((node) => node.scrollTop || node.scrollLeft);
  visit.scrolls = scrolled.map((node) => [node, node.scrollLeft, node.scrollTop]);
  visit.focused = stage.contains(document.activeElement) ? document.activeElement : null;
}

export function enter(visit, stage, show) {
  fill(stage, visit.view.node).scrollTop = 0;
  show();
  for (const [node, left, top] of visit.scrolls ?? []) node.scrollTo(left, top);
  // A key that follows goes on from here, and not from the top of the page.
  if (visit.focused?.isConnected) focusOn(visit.focused);
  else if (document.activeElement === document.body) focusOn(stage);
}

// If the change takes away what has the focus, that goes to its like by `data-key`, or else to what held it.
export function keepingFocus(change) {
  const line = [];
  for (let node = document.activeElement; node; node = node.parentElement) line.push(node);
  change();
  if (document.activeElement !== document.body || line[0] === document.body) return;
  const holder = line.find((node) => node.isConnected);
  const { key } = line[0].dataset;
  focusOn([...holder.querySelectorAll("[data-key]")].find((node) => node.dataset.key === key) ?? holder);
}
