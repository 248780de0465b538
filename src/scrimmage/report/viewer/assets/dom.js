// Elements, and words for values. Whatever a team wrote enters the page through here, and only ever as text.

const SVG_TAGS = new Set(["svg", "g", "rect", "line", "path", "circle", "text", "title"]);

// h("td.name.wide", {title: "…", onclick() {}}, "text", child, [more])
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const node = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  if (classes.length) node.setAttribute("class", classes.join(" ").trim());
  for (const [name, value] of Object.entries(rest[0]?.constructor === Object ? rest.shift() : {})) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(node.style, value);
    else if (value != null) node.setAttribute(name, value);
  }
  return rest.length ? fill(node, rest) : node;
}

export function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) if (child || child === 0) node.append(child);
  return node;
}

export const asText = (value, indent) =>
  typeof value === "string" ? value : (JSON.stringify(value, null, indent) ?? "");
export const asList = (value) => (Array.isArray(value) ? value : value == null || value === "" ? [] : [value]);
export const clip = (text, length) => (text.length > length ? `${text.slice(0, Math.max(length - 1, 0))}…` : text);
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const pill = (status) => h("span.pill", { "data-status": status }, status);

export function duration(seconds) {
  if (seconds < 1) return `${+(seconds * 1000).toFixed(seconds < 0.01 ? 1 : 0)} ms`;
  if (seconds < 120) return `${+seconds.toFixed(seconds < 10 ? 2 : 1)} s`;
  return seconds < 7200 ? `${+(seconds / 60).toFixed(1)} min` : `${+(seconds / 3600).toFixed(1)} h`;
}

export const dollars = (cost) => `$${cost.toFixed(cost < 1 ? 4 : 2)}`;

const ruler = document.createElement("canvas").getContext("2d");

// As much of the text as fits in this many pixels, since SVG has no ellipsis of its own.
export function fit(text, pixels, font = "11px") {
  if (pixels < 18) return "";
  ruler.font = `${font} ${(ruler.family ??= getComputedStyle(document.body).fontFamily)}`;
  let letters = Math.min(text.length, Math.ceil(pixels / 4));
  while (letters && ruler.measureText(clip(text, letters)).width > pixels) letters--;
  return letters >= Math.min(4, text.length) ? clip(text, letters) : "";
}

export function facts(pairs) {
  return h(
    "dl.facts",
    pairs.map(([name, value]) => [h("dt", name), h("dd", value instanceof Node ? value : asText(value, 2))]),
  );
}

export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

// The first place whose item passes a test that later items pass too; the length if none does.
export function firstWhere(items, passes) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (passes(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}
