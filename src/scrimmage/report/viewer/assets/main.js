// Shows the view that the address names, and hands it the keys.

import { go, hrefTo, onAddress, state, tooSoon } from "./address.js";
import { CompareView } from "./compare.js";
import { index, loadRun } from "./data.js";
import { fill, h } from "./dom.js";
import { Overview } from "./overview.js";
import { ProposalsView } from "./proposals.js";
import { RunView } from "./run.js";

const [banner, stage, help] = ["top", "view", "help"].map((id) => document.getElementById(id));
const KEY_ALIASES = { ArrowDown: "j", ArrowUp: "k" };

let mounted = {};

async function viewFor({ view, run, vs }) {
  if (view === "proposals") return new ProposalsView();
  if (run && vs) return new CompareView(await loadRun(run), await loadRun(vs));
  if (run || (!view && index.runs.length === 1)) return new RunView(await loadRun(run ?? index.runs[0].id));
  return new Overview();
}

async function render(fields) {
  const identity = JSON.stringify([fields.view, fields.run, fields.vs, fields.theme]);
  if (identity === mounted.identity) return mounted.view?.show(fields);
  const mine = (mounted = { identity });
  document.documentElement.dataset.theme = fields.theme ?? "";
  drawBanner(fields);
  try {
    const view = await viewFor(fields);
    if (mounted !== mine) return; // The address moved on while the run was unpacked.
    mine.view = view;
    document.title = `${view.title} · Scrimmage`;
    fill(stage, view.node).scrollTop = 0;
    view.show(state());
  } catch (error) {
    if (mounted === mine) fill(stage, h("p.empty", { role: "alert" }, error.message));
  }
}

function drawBanner(fields) {
  const tab = (view, label) =>
    h("a", { href: hrefTo({ view }), "aria-current": (fields.view ?? "runs") === view }, label);
  fill(
    banner,
    h("b.brand", { title: `Scrimmage ${index.version}` }, "Scrimmage"),
    h(
      "nav",
      tab("runs", `Runs ${index.runs.length}`),
      index.proposals.length > 0 && tab("proposals", `Proposals ${index.proposals.length}`),
    ),
    h("button", { onclick: SHARED_KEYS.t }, isDark() ? "Light" : "Dark"),
    h("button", { onclick: SHARED_KEYS["?"] }, "Keys"),
  );
}

const isDark = () => (state().theme ? state().theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches);

const SHARED_KEYS = {
  "?": () => help.showModal(),
  "/": () => stage.querySelector("input[type=search]")?.focus(),
  t: () => go({ theme: isDark() ? "light" : "dark" }),
  u: () => location.assign(hrefTo({ view: "runs" })),
};

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || help.open) return;
  const { target, key } = event;
  if (target.matches("input, select")) {
    if (target.type === "search" && (key === "Escape" || key === "Enter")) target.blur();
    return;
  }
  if (key.startsWith("Arrow") && target.closest(".scroll")) return; // They scroll it.
  const act = mounted.view?.keys[KEY_ALIASES[key] ?? key] ?? SHARED_KEYS[key];
  if (!act) return;
  event.preventDefault();
  if (!(event.repeat && tooSoon(event))) act();
});

onAddress(render);
