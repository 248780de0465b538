// A run's figures, each with its name and its unit.

import { facts } from "./cutting.js";
import { index } from "./data.js";
import { folded, h } from "./dom.js";
import { dollars, duration, figure } from "./words.js";

const UNITS = [
  [/_ms$/, (value) => duration(value / 1000)],
  [/_usd$/, dollars],
  [/_(rate|precision|recall)$/, (value) => `${+(value * 100).toFixed(1)}%`],
  [/_bytes$/, (value) => (value < 1e6 ? `${+(value / 1e3).toFixed(1)} kB` : `${+(value / 1e6).toFixed(1)} MB`)],
  [/./, figure],
];

export function metricsOf({ metrics, dir }) {
  const groups = Object.entries(index.labels)
    .map(([title, labels]) => [title, Object.entries(labels).filter(([key]) => key in metrics)])
    .filter(([, labels]) => labels.length);
  const row = ([key, label]) => {
    const [, inUnits] = UNITS.find(([ending]) => ending.test(key));
    return [h("dt", { title: key }, label), h("dd", inUnits(metrics[key]))];
  };
  const group = ([title, labels]) => [h("h3", title), h("dl.figures", labels.map(row))];
  const isZero = ([, labels]) => labels.every(([key]) => !metrics[key]);
  return [
    groups.filter((one) => !isZero(one)).map(group),
    groups.some(isZero) && folded("Those that are zero", () => groups.filter(isZero).map(group)),
    facts([["Stored in", dir]]),
  ];
}
