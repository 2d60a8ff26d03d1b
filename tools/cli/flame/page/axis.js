// The axis of time that the timeline and the lanes share, in slices.
import { index } from "./data.js";

const { time } = index;

/** @typedef {[number, number]} Range The first slice, and the one past the last. */

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export function clamp(value, low, high) {
  return Math.min(high, Math.max(low, value));
}

/**
 * From the recording's start to the slice's.
 * @param {number} slice
 */
export function nanosAt(slice) {
  return clamp(time.origin + slice * time.sliceNanos, 0, time.duration);
}

/**
 * With a fraction.
 * @param {number} nanos From the recording's start.
 */
export function sliceAt(nanos) {
  return (nanos - time.origin) / time.sliceNanos;
}

/**
 * As "2.50 s", "1:05" or "1:01:05", with the decimals that `step` needs.
 * @param {number} nanos
 * @param {number} step
 */
export function offsetText(nanos, step = time.sliceNanos) {
  const decimals = clamp(Math.ceil(-Math.log10(step / 1e9) - 1e-9), 0, 6);
  const seconds = Number((nanos / 1e9).toFixed(decimals));
  if (time.duration < 120e9) return `${seconds.toFixed(decimals)} s`;
  const rest = `${seconds % 60 < 10 ? "0" : ""}${(seconds % 60).toFixed(decimals)}`;
  const minutes = Math.floor(seconds / 60);
  if (time.duration < 3600e9) return `${minutes}:${rest}`;
  return `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}:${rest}`;
}

/** @param {Range} range */
export function rangeText([from, to]) {
  return `${offsetText(nanosAt(from))} to ${offsetText(nanosAt(to))}`;
}

/**
 * The browser's local time of day.
 * @param {number} slice
 */
export function clockText(slice) {
  return new Date(time.startMillis + nanosAt(slice) / 1e6)
    .toTimeString()
    .slice(0, 8);
}

/**
 * Round times, at most `count` of them.
 * @param {number} count
 */
export function ticks(count) {
  const seconds = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600];
  const fractions = [1e4, 1e5, 1e6, 1e7, 1e8].flatMap((n) => [n, 2 * n, 5 * n]);
  const least = time.duration / Math.max(1, count);
  const step =
    [...fractions, ...seconds.map((s) => s * 1e9)].find((n) => n >= least) ??
    Math.ceil(least / 43200e9) * 43200e9;
  return Array.from(
    { length: Math.floor(time.duration / step) + 1 },
    (_, i) => ({
      slice: sliceAt(i * step),
      text: offsetText(i * step, step),
    }),
  );
}

/**
 * Groups the slices into bars that are a few pixels wide at least.
 * @param {number} width
 * @returns {{range: Range, x: number, width: number}[]}
 */
export function bars(width) {
  const size = Math.ceil((3 * time.slices) / Math.max(1, width));
  /** @param {number} slice */
  const xOf = (slice) => Math.round((slice * width) / time.slices);
  return Array.from({ length: Math.ceil(time.slices / size) }, (_, i) => {
    const from = i * size;
    const to = Math.min(from + size, time.slices);
    return { range: [from, to], x: xOf(from), width: xOf(to) - xOf(from) };
  });
}

/**
 * @param {Float64Array} bySlice
 * @param {Range} range
 */
export function sumOver(bySlice, [from, to]) {
  let sum = 0;
  for (let slice = from; slice < to; ++slice) sum += bySlice[slice];
  return sum;
}

/**
 * The slices of the bar that the pointer is on.
 * @param {HTMLElement} track
 * @param {MouseEvent} event
 */
export function barAt(track, event) {
  const x = event.clientX - track.getBoundingClientRect().left;
  const all = bars(track.clientWidth);
  return (all.findLast((bar) => bar.x <= x) ?? all[0]).range;
}
