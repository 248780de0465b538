// A dialog that lists runs. Moving through it goes nowhere until one is chosen.

import { clip, some } from "./cutting.js";
import { fill, h, pill, stepFocus } from "./dom.js";
import { wordsOf } from "./filter.js";
import { dated, dotted, onOneLine } from "./words.js";

const [MOST_CHOICES, LONGEST_REASON] = [50, 140];

const runNotes = (run) => dotted([`run ${run.number}`, dated(run.started), run.folder]);

// `runs` is called when the dialog opens. `hrefOf` says where a run leads.
export function runPicker(label, title, runs, hrefOf) {
  const onclick = () => openPicker(title, runs(), hrefOf);
  const onkeydown = (event) => {
    if (event.key !== "ArrowDown") return;
    event.preventDefault();
    onclick();
  };
  return h("button.opens", { "aria-haspopup": "dialog", onclick, onkeydown }, label);
}

function openPicker(title, runs, hrefOf) {
  const reason = ({ failures: [failure] }) => (failure ? onOneLine(`${failure.check}: ${failure.message}`) : "");
  const choice = (run) =>
    h(
      "a.choice",
      { href: hrefOf(run), onclick: () => dialog.close() },
      pill(run.status),
      h(
        "span",
        h("b", run.name),
        " ",
        h("span.muted", runNotes(run)),
        h("div.muted", clip(reason(run), LONGEST_REASON)),
      ),
    );
  const list = h("div.choices");
  const draw = (query) => {
    const text = (run) => `${run.status} ${run.name} ${runNotes(run)} ${reason(run)}`.toLowerCase();
    const fitting = runs.filter((run) => wordsOf(query).every((word) => text(run).includes(word)));
    fill(list, fitting.length ? some(fitting, MOST_CHOICES, choice) : h("p.empty", "No run matches."));
  };
  const oninput = (event) => draw(event.target.value);
  const search = h("input", { type: "search", placeholder: "Filter runs", "aria-label": "Filter runs", oninput });
  const onkeydown = (event) => {
    const way = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (way) stepFocus([search, ...list.querySelectorAll("a, button")], way);
    else if (event.key === "Enter" && event.target === search) list.querySelector("a")?.click();
    else return;
    event.preventDefault();
  };
  const close = h("button", { onclick: () => dialog.close() }, "Close");
  const onclick = (event) => event.target === dialog && dialog.close(); // On the backdrop.
  const dialog = h(
    "dialog.picker",
    { "aria-label": title, onkeydown, onclick, onclose: () => dialog.remove() },
    h("div.toolbar", h("b", title), search, close),
    list,
  );
  draw("");
  addEventListener("hashchange", () => dialog.close(), { once: true });
  document.body.appendChild(dialog).showModal();
}
