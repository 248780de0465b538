// Words for values.

export const asText = (value, indent) =>
  typeof value === "string" ? value : (JSON.stringify(value, null, indent) ?? "");
export const onOneLine = (text) => text.replace(/\s+/g, " ");
export const figure = (number) => number.toLocaleString("en", { maximumFractionDigits: 2 });
export const counted = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;
export const dollars = (cost) => `$${cost.toFixed(cost < 1 ? 4 : 2)}`;
export const dotted = (parts) => parts.filter(Boolean).join(" · ");

export function duration(seconds) {
  if (seconds < 1) return `${+(seconds * 1000).toFixed(seconds < 0.01 ? 1 : 0)} ms`;
  if (seconds < 120) return `${+seconds.toFixed(seconds < 10 ? 2 : 1)} s`;
  return seconds < 7200 ? `${+(seconds / 60).toFixed(1)} min` : `${+(seconds / 3600).toFixed(1)} h`;
}

const CALENDAR = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" });

// In the reader's own time zone.
export const dated = (unixTime) => CALENDAR.format(unixTime * 1000);
