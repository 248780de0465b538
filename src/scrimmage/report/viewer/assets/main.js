// Shows the view that the address names, and hands it the keys.

import { hrefTo, onAddress, state, tooSoon } from "./address.js";
import { CompareView } from "./compare.js";
import { currentFindings, index, loadRun } from "./data.js";
import { fill, h } from "./dom.js";
import { FindingsView } from "./findings.js";
import { Overview } from "./overview.js";
import { ProposalsView } from "./proposals.js";
import { RunView } from "./run.js";
import { isDark, switchTheme } from "./theme.js";
import { enter, keepingFocus, leave, presentVisit } from "./visits.js";

const [banner, stage, help] = ["top", "view", "help"].map((id) => document.getElementById(id));
const KEY_ALIASES = { ArrowDown: "j", ArrowUp: "k" };
const GRAVEST_FIRST = ["bug", "notice"];

let wanted;
let mounted;

// Where an address that names no view leads: after a search, to the run that shows its gravest finding.
function home() {
  const newest = Math.max(...index.tests.map((test) => test.ended));
  if (index.tests.some((test) => test.searched && test.ended === newest)) {
    const [finding] = GRAVEST_FIRST.flatMap((grade) =>
      currentFindings.filter((one) => one.run && one.standing === grade),
    );
    if (finding) return { run: finding.run };
    if (index.runs.length > 1) return { view: "findings" };
  }
  return index.runs.length === 1 ? { run: index.runs[0].id } : { view: "runs" };
}

async function viewFor({ view, run, vs }) {
  try {
    if (view === "proposals") return new ProposalsView();
    if (view === "findings") return new FindingsView();
    if (run && vs) return new CompareView(await loadRun(run), await loadRun(vs));
    return run ? new RunView(await loadRun(run)) : new Overview();
  } catch (error) {
    return { title: "Not found", node: h("p.empty", { role: "alert" }, error.message), keys: {}, show() {} };
  }
}

async function render(fields) {
  const place = fields.view || fields.run ? fields : home();
  const identity = JSON.stringify([place.view, place.run, place.vs]);
  const visit = (wanted = presentVisit());
  if (visit === mounted && visit.identity === identity) return keepingFocus(() => visit.view.show(fields));
  const view = visit.identity === identity ? visit.view : await viewFor(place);
  if (wanted !== visit) return; // The address moved on while the run was unpacked.
  if (mounted) leave(mounted, stage);
  mounted = Object.assign(visit, { identity, view });
  document.title = `${view.title} · Scrimmage`;
  for (const tab of banner.querySelectorAll("nav a"))
    tab.setAttribute("aria-current", tab.dataset.view === view.section);
  enter(visit, stage, () => view.show(state()));
}

const themeButton = h("button", { onclick: () => SHARED_KEYS.t() });
const nameTheme = () => fill(themeButton, isDark() ? "Light" : "Dark");

const SHARED_KEYS = {
  "?": () => help.showModal(),
  "/": () => stage.querySelector("input[type=search]")?.focus(),
  t() {
    switchTheme();
    nameTheme();
  },
  u: () => location.assign(hrefTo({ view: "runs" })),
};

function drawBanner() {
  const tab = (view, label, count) => h("a", { href: hrefTo({ view }), "data-view": view }, `${label} ${count}`);
  fill(
    banner,
    h("b.brand", { title: `Scrimmage ${index.version}` }, "Scrimmage"),
    h(
      "nav",
      index.searches.length > 0 && tab("findings", "Findings", currentFindings.length),
      tab("runs", "Runs", index.runs.length),
      index.proposals.length > 0 && tab("proposals", "Proposals", index.proposals.length),
    ),
    nameTheme(),
    h("button.keys", { onclick: SHARED_KEYS["?"] }, "Keys"),
  );
}

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
  if (document.querySelector("dialog[open]")) return;
  const { target, key } = event;
  if (target.matches("input, select")) {
    if (target.type !== "search" || !["Enter", "ArrowDown", "Escape"].includes(key)) return;
    event.preventDefault();
    return mounted.view.toResults();
  }
  if (key.startsWith("Arrow") && target.closest(".scroll, .wide")) return; // They scroll it.
  const { keys = {} } = mounted?.view ?? {};
  const isPage = stage.querySelector(".page") && target === stage; // Arrows scroll it, until a link has the focus.
  const act = keys[isPage ? key : (KEY_ALIASES[key] ?? key)] ?? SHARED_KEYS[key];
  if (!act) return;
  event.preventDefault();
  if (!(event.repeat && tooSoon(event))) act();
});

drawBanner();
onAddress(render);
