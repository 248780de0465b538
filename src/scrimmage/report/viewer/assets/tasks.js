// The task graph, as it stood just after one event.

import { fit } from "./cutting.js";
import { index } from "./data.js";
import { asList, groupBy, h } from "./dom.js";
import { asText, counted } from "./words.js";

const STATE_AFTER = new Map(Object.entries(index.states));
const TASK_TONES = {
  assigned: "task",
  in_progress: "task",
  submitted: "model",
  rejected: "warn",
  approved: "good",
  completed: "good",
};
const [NODE_WIDTH, NODE_HEIGHT, NODE_GAP, LEVEL_GAP, ACROSS, MOST_TASKS] = [132, 62, 12, 24, 3, 60];
const LINE = 13.5;

export const isTaskEvent = (event) => event.task != null && STATE_AFTER.has(event.type);

// Tasks that do not exist yet are there too, so that the graph keeps its shape from one moment to the next.
function tasksAt(run, moment) {
  const tasks = new Map();
  for (const event of (run.taskEvents ??= run.events.filter(isTaskEvent))) {
    const task =
      tasks.get(event.task) ?? tasks.set(event.task, { id: event.task, needs: [], first: event }).get(event.task);
    if (event.type === "task.created") task.needs.push(...asList(event.data.needs).map((need) => asText(need)));
    if (event.seq > moment.seq) continue;
    task.state = event.type === "task.created" ? (task.state ?? "pending") : STATE_AFTER.get(event.type);
    task.latest = event;
    if (event.type === "task.assigned" || event.type === "task.started") task.owner = event.agent;
    if (event.type === "task.released") task.owner = null;
  }
  return [...tasks.values()];
}

export function taskGraph(run, moment, select) {
  const all = tasksAt(run, moment);
  const distance = (task) => Math.abs((task.latest ?? task.first).seq - moment.seq);
  const near = new Set([...all].sort((a, b) => distance(a) - distance(b)).slice(0, MOST_TASKS));
  const tasks = new Map(all.filter((task) => near.has(task)).map((task) => [task.id, task]));
  const rows = rowsOf(tasks);
  const width = Math.max(...rows.map((row) => row.length)) * (NODE_WIDTH + NODE_GAP);
  const height = rows.length * (NODE_HEIGHT + LEVEL_GAP) - LEVEL_GAP + 4;
  rows.forEach((row, down) =>
    row.forEach((task, along) => {
      task.x = width / 2 + (along - (row.length - 1) / 2) * (NODE_WIDTH + NODE_GAP);
      task.y = down * (NODE_HEIGHT + LEVEL_GAP) + 2;
    }),
  );
  const edges = [...tasks.values()].map((task) =>
    task.needs.filter((need) => tasks.has(need)).map((need) => edge(tasks.get(need), task)),
  );
  const nodes = [...tasks.values()].map((task) => taskNode(run, task, moment, select));
  const done = all.filter((task) => task.state === "completed").length;
  const cut = all.length > tasks.size ? ` The ${tasks.size} nearest are drawn.` : "";
  return [
    h("p.muted", `At #${moment.seq}, ${done.toLocaleString("en")} of ${counted(all.length, "task")} completed.${cut}`),
    h("svg.graph", { viewBox: `0 0 ${width} ${height}`, width, style: { minWidth: `${width * 0.7}px` } }, edges, nodes),
  ];
}

// Scrolls the graph alone, where scrollIntoView would move the page too.
export function revealCurrentTask(graph) {
  const [task, frame] = [graph.querySelector(".current"), graph].map((node) => node?.getBoundingClientRect());
  const beyond = (low, high) => Math.min(task[low] - frame[low], 0) + Math.max(task[high] - frame[high], 0);
  if (task) graph.scrollBy(beyond("left", "right"), beyond("top", "bottom"));
}

// Each connected part is drawn apart, a row for each depth, so that no edge seems to join tasks that it only passes.
function rowsOf(tasks) {
  const rootOf = (task) => (task.joined ? rootOf(task.joined) : task);
  for (const task of tasks.values()) {
    for (const need of task.needs) {
      const [mine, theirs] = [task, tasks.get(need) ?? task].map(rootOf);
      if (mine !== theirs) mine.joined = theirs;
    }
  }
  const parts = [...groupBy(tasks.values(), rootOf).values()];
  const loose = parts.filter((part) => part.length === 1).flat();
  const grid = groupBy(loose, (task) => Math.floor(loose.indexOf(task) / ACROSS));
  return [...parts.filter((part) => part.length > 1).flatMap((part) => levelsOf(part, tasks)), ...grid.values()];
}

function levelsOf(part, tasks) {
  const depthOf = (task) => {
    if (task.depth === undefined) {
      task.depth = 0; // Ends a cycle.
      task.depth = Math.max(
        0,
        ...task.needs.filter((need) => tasks.has(need)).map((need) => depthOf(tasks.get(need)) + 1),
      );
    }
    return task.depth;
  };
  return [...groupBy(part, depthOf)].sort(([a], [b]) => a - b).map(([, level]) => level);
}

function edge(from, to) {
  const [top, middle] = [from.y + NODE_HEIGHT, to.y - LEVEL_GAP / 2];
  const d = `M${from.x} ${top}C${from.x} ${middle} ${to.x} ${middle - 4} ${to.x} ${to.y - 2}m-3 -5l3 5l3 -5`;
  return h(from.state === "completed" ? "path.edge" : "path.edge.unmet", { d });
}

function taskNode(run, task, moment, select) {
  const status = (task.state ?? "not created").replace("_", " ");
  const onclick = () => select(task.latest ?? task.first);
  const onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    onclick();
  };
  const name = nameLines(task.id, run.forks("task", task.id));
  const top = (NODE_HEIGHT - LINE * (name.length + (task.owner ? 2 : 1))) / 2 + 10;
  return h(
    `g.node.${task.state ? "" : "future"}.${task.id === moment.task ? "current" : ""}`,
    {
      transform: `translate(${task.x} ${task.y})`,
      "data-tone": TASK_TONES[task.state] ?? "plain",
      "data-task": task.id,
      "data-key": `task ${task.id}`,
      "aria-label": `${task.id}: ${status}`,
      role: "button",
      tabindex: 0,
      onclick,
      onkeydown,
    },
    h("rect", { x: -NODE_WIDTH / 2, width: NODE_WIDTH, height: NODE_HEIGHT, rx: 8 }),
    h(
      "g.name",
      name.map((line, number) => h("text", { y: top + LINE * number }, line)),
    ),
    h("text.state", { y: top + LINE * name.length }, status),
    task.owner &&
      h(
        "text.owner",
        { y: top + LINE * (name.length + 1) },
        fit(task.owner, NODE_WIDTH - 12, { forks: run.forks("agent", task.owner) }),
      ),
    h("title", [task.id, task.owner].filter(Boolean).join("\n")),
  );
}

// A long name gets two lines, parted between words if there is a place near its middle.
function nameLines(name, forks) {
  const options = { font: "600 12px", forks };
  if (fit(name, NODE_WIDTH - 12, options) === name) return [name];
  const text = fit(name, 2 * NODE_WIDTH - 52, options);
  const middle = Math.floor(text.length / 2);
  const at = [0, 1, -1, 2, -2].map((off) => middle + off).find((place) => /[\s…_/-]/.test(text[place - 1])) ?? middle;
  return [text.slice(0, at), text.slice(at)];
}
