// Makes elements. Whatever a team wrote enters the page through here, and only ever as text.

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

export const pill = (status) => h("span.pill", { "data-status": status }, status);

// Its content is made when it is first opened, since a conversation can have thousands of messages.
export function folded(summary, content) {
  const onclick = () => details.children.length === 1 && details.append(h("div", content()));
  const details = h("details", h("summary", { onclick }, summary));
  return details;
}

// Gives the focus to any element, without making it a stop for Tab.
export function focusOn(node) {
  if (!node) return;
  if (node.tabIndex < 0) node.tabIndex = -1;
  node.focus({ preventScroll: true });
}

export function stepFocus(nodes, way) {
  const stops = [...nodes];
  stops[stops.indexOf(document.activeElement) + way]?.focus();
}

export const asList = (value) => (Array.isArray(value) ? value : value == null || value === "" ? [] : [value]);
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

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
