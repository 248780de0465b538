// The panel beside a run's events: its tasks, its work, its terminals, its output or its figures.

import { chooser, switcher } from "./address.js";
import { fill, h } from "./dom.js";
import { metricsOf } from "./metrics.js";
import { ESCAPES } from "./screen.js";
import { isTaskEvent, revealCurrentTask, taskGraph } from "./tasks.js";
import { Player } from "./terminal.js";
import { workTable } from "./work.js";

export class Side {
  #players = new Map();
  #shown = {};

  constructor(run, select) {
    Object.assign(this, { run, select });
    this.tabs = [
      run.events.some(isTaskEvent) && ["tasks", "Tasks"],
      run.casts.length && ["terminal", "Terminal"],
      run.logs.length && ["output", "Output"],
      (run.metrics.model_calls > 0 || run.work?.lost.length) && ["flow", "Flow"],
      ["metrics", "Metrics"],
    ].filter(Boolean);
    this.usual = run.work?.lost.length ? "flow" : this.tabs[0][0];
    this.body = h("div.column");
    this.files = h("div.files");
    this.node = h("section.panel.side", h("div.toolbar", switcher("tab", this.tabs), this.files), this.body);
  }

  // Returns the tab and the file that it shows.
  show(state, moment) {
    const tab = this.tabs.some(([name]) => name === state.tab) ? state.tab : this.usual;
    const files = { terminal: this.run.casts, output: this.run.logs }[tab] ?? [];
    const named = (wanted) => files.find(([name]) => name === wanted);
    const own = tab === "terminal" ? named(moment.agent) : undefined;
    return this.#show(tab, files, named(state.file) ?? own ?? files[0] ?? [], moment);
  }

  #show(tab, files, [file, content], moment) {
    const before = this.#shown;
    this.#shown = { tab, file, moment };
    const changed = tab !== before.tab || file !== before.file;
    if (tab !== before.tab) fill(this.files, fileChooser(files));
    if (changed) fill(this.body, this.#content(tab, file, content));
    if (changed || moment !== before.moment) {
      if (tab === "tasks") revealCurrentTask(fill(this.body.firstChild, taskGraph(this.run, moment, this.select)));
      if (tab === "terminal") this.#players.get(file).jump(moment.t);
    }
    return { tab, file };
  }

  #content(tab, file, content) {
    const scroll = (...children) => h("div.scroll.padded", { tabindex: 0 }, children);
    if (tab === "tasks") return h("div.scroll.padded");
    if (tab === "output") return h("pre.code.scroll.padded", { tabindex: 0 }, content.replace(ESCAPES, ""));
    if (tab === "metrics") return scroll(metricsOf(this.run));
    if (tab === "flow") return scroll(h("h3", "Whose work reached whom"), this.#flow());
    if (!this.#players.has(file)) this.#players.set(file, new Player(file, content));
    return this.#players.get(file).node;
  }

  #flow() {
    const { work } = this.run;
    if (!work) return h("p.muted", "This run is too long for the page to follow its work. The rule reaches can.");
    if (!work.arrived.length && !work.lost.length)
      return h("p.muted", "No reply could be followed to another agent or to the output.");
    return workTable(work, (way) =>
      h("button.chip", { onclick: () => this.select(this.run.at(way.event)) }, way.receiver),
    );
  }
}

function fileChooser(files) {
  const names = files.map(([name]) => [name, name]);
  return names.length > 1 ? chooser("file", "File", names, { optional: false }) : h("span.muted", names[0]?.[0]);
}
