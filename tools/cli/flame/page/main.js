// Starts the page, and brings its parts up to date when the state changes.
import { element } from "../../web/dom.js";
import { amount, percent } from "../../web/format.js";
import { matcherFor } from "../../web/search.js";
import { setTheme } from "../../web/theme.js";
import { hideTooltip } from "../../web/tooltip.js";
import { Controls } from "./controls.js";
import { index } from "./data.js";
import { GraphPanel } from "./graph.js";
import { MethodTable } from "./method_table.js";
import { matchedWeight } from "./methods.js";
import { RangeInput } from "./range_input.js";
import { loadOverTime, Selected } from "./selection.js";
import { showSpans, spansNamed } from "./span_list.js";
import { parseState, saveState } from "./state.js";
import { ThreadList, threadsNamed } from "./thread_list.js";
import { Timeline } from "./timeline.js";

/** @import { State, Update } from "./state.js" */

let state = parseState(location.hash);
setTheme(state.theme);

/** @type {Update} */
function update(change, history = "push") {
  show({ ...state, ...change }, state);
  if (history !== "none") saveState(state, history);
}

const controls = new Controls(state, update);
const timeline = new Timeline();
const rangeInput = new RangeInput(element("timeline"), update);
const threadList = new ThreadList(update);
const graph = new GraphPanel(update);
const table = new MethodTable(update);

/** @type {Selected} */
let selected;
/** @type {Uint8Array | null} By label. Null without a valid search. */
let matches = null;

function currentGraph() {
  return (
    index.graphs.find(({ name }) => name === state.view) ?? index.graphs[0]
  );
}

/** @param {boolean} withLoad Whether more than the range has changed. */
function select(withLoad) {
  const choice = {
    graph: currentGraph(),
    threads: threadsNamed(state.threads),
    spans: spansNamed(state.spans),
  };
  selected = new Selected({
    ...choice,
    range: state.range ?? [0, index.time.slices],
  });
  const { unit, notes, hidden } = selected.subject;
  if (withLoad) timeline.showLoad(loadOverTime(choice), unit);
  timeline.showRange(state.range);
  rangeInput.show(state.range);
  showSpans(state.spans, selected.bySpan, update);
  element("notes").textContent = [notes && `Note: ${notes}`, hidden]
    .filter(Boolean)
    .join(". ");
}

/** Sets `matches`, and returns what to say about them. */
function search() {
  matches = null;
  if (!state.search.trim()) return "";
  const isMatch = matcherFor(state.search);
  if (!isMatch) return "Not a valid regular expression";
  matches = Uint8Array.from(index.labels, (name) => (isMatch(name) ? 1 : 0));
  const { stacks, subject } = selected;
  const weight = matchedWeight(stacks, matches);
  const where = subject.hidden ? " in the frames shown" : "";
  return `Matched ${percent(weight, stacks.total)} (${amount(weight, subject.unit)})${where}`;
}

/** @param {import("./trees.js").Frame | null} zoomed Null for the table. */
function summary(zoomed) {
  const { total } = selected.stacks;
  const { unit } = selected.subject;
  if (total === 0) return "Nothing in this range, threads and spans.";
  if (zoomed && state.zoom) {
    return `${amount(zoomed.weight, unit)} (${percent(zoomed.weight, total)}) in ${zoomed.name}`;
  }
  const isPart = state.range || state.threads.length + state.spans.length > 0;
  const whole = isPart ? ` of ${amount(currentGraph().total, unit)}` : "";
  return `${amount(total, unit)}${whole}.${zoomed ? " Click a frame to zoom." : ""}`;
}

/**
 * Redoes only what depends on the fields that differ.
 * @param {State} next
 * @param {State | null} last
 */
function show(next, last) {
  /** @param {(keyof State)[]} keys */
  const changed = (...keys) =>
    !last ||
    keys.some((key) => JSON.stringify(next[key]) !== JSON.stringify(last[key]));
  state = next;
  setTheme(state.theme);
  controls.show(state);
  if (changed("view", "mode", "byThread")) hideTooltip();

  const reselects = changed("view", "range", "threads", "spans");
  if (reselects) select(changed("view", "threads", "spans"));
  if (reselects || changed("folded"))
    threadList.show(state.threads, selected.byThread, state.folded);
  if (reselects || changed("search")) element("matched").textContent = search();

  let zoomed = null;
  if (state.mode === "methods") {
    if (reselects || changed("mode", "sort", "search"))
      table.showMethods(selected, state.sort, matches);
    if (reselects || changed("mode", "method"))
      table.showNeighbours(selected, state.method);
  } else if (reselects || changed("mode", "byThread")) {
    zoomed = graph.show(selected, state, matches);
  } else {
    zoomed = graph.zoomTo(state.zoom);
    graph.highlight(matches);
  }
  element("summary").textContent = summary(zoomed);
}

addEventListener("hashchange", () => update(parseState(location.hash), "none"));
show(state, null);
element("graph").focus();
