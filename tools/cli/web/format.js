// Numbers as text.

/** @typedef {"samples" | "nanoseconds" | "bytes"} Unit */

const INTEGERS = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

/**
 * @param {number} part
 * @param {number} whole
 */
export function percent(part, whole) {
  const share = whole > 0 ? (100 * part) / whole : 0;
  return share > 0 && share < 0.01 ? "<0.01%" : `${share.toFixed(2)}%`;
}

/**
 * As "1 sample" or "1,024 samples".
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  const text = INTEGERS.format(count);
  return `${text} ${noun}${text === "1" ? "" : "s"}`;
}

/**
 * @param {number} value
 * @param {number} step
 * @param {string[]} units From the smallest, each `step` times the last.
 */
function scaled(value, step, units) {
  let power = 0;
  while (power + 1 < units.length && value >= step ** (power + 1)) ++power;
  return `${(value / step ** power).toFixed(power > 0 ? 2 : 0)} ${units[power]}`;
}

/** @param {number} nanos */
export function duration(nanos) {
  return scaled(nanos, 1000, ["ns", "µs", "ms", "s"]);
}

/**
 * @param {number} weight Not negative.
 * @param {Unit} unit
 */
export function amount(weight, unit) {
  if (unit === "samples") return counted(weight, "sample");
  if (unit === "nanoseconds") return duration(weight);
  return scaled(weight, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
}
