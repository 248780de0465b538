// Whose work reached whom, and where it no longer did.

import { groupBy, h } from "./dom.js";

// `link` makes what leads to the request at which a way ends.
export function workTable({ arrived, lost }, link) {
  const end = (way) => (way.event ? link(way) : h("span.place", way.receiver));
  const row = ([sender, ways]) => {
    const missed = ways.filter((way) => lost.includes(way)).map((way) => way.receiver);
    const loss = missed.length > 0 && h("span.place.lost", `no longer ${missed.join(", ")}`);
    return [h("dt", sender), h("dd.chips", ways.filter((way) => !lost.includes(way)).map(end), loss)];
  };
  return [
    h("dl.work", [...groupBy([...lost, ...arrived], (way) => way.sender)].map(row)),
    lost.length > 0 && h("p.muted", "In red: some of its work got there with no fault, and did not in this run."),
  ];
}
