// All that the user chooses, and its form in the URL's fragment.
import { clamp, sliceAt } from "./axis.js";
import { index } from "./data.js";

/**
 * @typedef {object} State
 * @property {string} view A graph's name.
 * @property {"graph" | "reversed" | "methods"} mode
 * @property {boolean} byThread
 * @property {import("./axis.js").Range | null} range
 * @property {string[]} threads Of pools and threads. None stands for all.
 * @property {string[]} spans The same.
 * @property {string} search
 * @property {string} zoom The flame canvas's path.
 * @property {string} method The one whose callers and callees are shown.
 * @property {string} sort A column of the table, after "-" if it descends.
 * @property {boolean} folded Whether the lanes are hidden.
 * @property {import("../../web/theme.js").Theme} theme
 *
 * @callback Update
 * @param {Partial<State>} change
 * @param {"push" | "replace" | "none"} [history] By default, "push".
 * @returns {void}
 */

const { time } = index;

/**
 * `value` if it is one of the choices, and otherwise the first.
 * @template {string} Choice
 * @param {string | null} value
 * @param {Choice[]} choices
 */
function oneOf(value, choices) {
  const wanted = value?.trim().toLowerCase();
  return (
    choices.find((choice) => choice.toLowerCase() === wanted) ?? choices[0]
  );
}

/**
 * @param {URLSearchParams} fields
 * @returns {State["range"]}
 */
function rangeIn(fields) {
  const [from, to] = ["from", "to"].map((key) =>
    Math.round(sliceAt(Number.parseFloat(fields.get(key) ?? "") * 1e9)),
  );
  if (Number.isNaN(from) && Number.isNaN(to)) return null;
  const first = Number.isNaN(from) ? 0 : clamp(from, 0, time.slices - 1);
  return [
    first,
    Number.isNaN(to) ? time.slices : clamp(to, first + 1, time.slices),
  ];
}

/**
 * What this recording lacks, or is not understood, has its default.
 * @param {string} fragment
 * @returns {State}
 */
export function parseState(fragment) {
  const fields = new URLSearchParams(fragment.replace(/^#/, ""));
  const threads = new Set([
    ...index.threads.filter(Boolean),
    ...index.pools.map(({ name }) => name),
  ]);
  return {
    view: oneOf(
      fields.get("view"),
      index.graphs.map(({ name }) => name),
    ),
    mode: oneOf(fields.get("mode"), [
      index.reversed ? "reversed" : "graph",
      "graph",
      "reversed",
      "methods",
    ]),
    byThread: fields.has("byThread")
      ? fields.get("byThread") === "true"
      : index.byThread,
    range: rangeIn(fields),
    threads: fields.getAll("thread").filter((name) => threads.has(name)),
    spans: fields.getAll("span").filter((name) => index.spans.includes(name)),
    search: fields.get("search") ?? "",
    zoom: fields.get("zoom") ?? "",
    method: fields.get("method") ?? "",
    sort: oneOf(fields.get("sort"), [
      "-self",
      "self",
      "-total",
      "total",
      "-name",
      "name",
    ]),
    folded: fields.get("folded") === "true",
    theme: oneOf(fields.get("theme"), ["", "light", "dark"]),
  };
}

const DEFAULTS = new Map(Object.entries(parseState("")));

/**
 * The inverse of parseState(), without the defaults. A range is in seconds.
 * @param {State} state
 */
export function fragmentOf({ range, threads, spans, ...rest }) {
  const fields = new URLSearchParams();
  range?.forEach((slice, i) => {
    const seconds = (time.origin + slice * time.sliceNanos) / 1e9;
    const decimals = time.sliceNanos > 4e6 ? 3 : 6;
    fields.set(i === 0 ? "from" : "to", seconds.toFixed(decimals));
  });
  for (const name of threads) fields.append("thread", name);
  for (const name of spans) fields.append("span", name);
  for (const [key, value] of Object.entries(rest)) {
    if (value !== DEFAULTS.get(key)) fields.set(key, String(value));
  }
  return fields.toString();
}

/**
 * @param {State} state
 * @param {"push" | "replace"} how
 */
export function saveState(state, how) {
  const fragment = fragmentOf(state);
  if (fragment === location.hash.slice(1)) return;
  try {
    history[`${how}State`](null, "", `#${fragment}`);
  } catch {
    // A sandboxed frame has no history, and Safari limits its rate.
  }
}
