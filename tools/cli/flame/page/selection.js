// Adds up the moments that are in the chosen range, threads and spans.
import { index, subjectOf } from "./data.js";
import { Stacks } from "./stacks.js";

/** @import { Graph, Moments } from "./data.js" */

/**
 * @typedef {object} Choice
 * @property {Graph} graph
 * @property {[number, number]} range The first slice, and the one past the last.
 * @property {Uint8Array} threads By thread, 1 if it is chosen.
 * @property {Uint8Array | null} spans The same, or null for all.
 */

/**
 * By slice, over the whole recording.
 * @param {Omit<Choice, "range">} choice
 */
export function loadOverTime({ graph, threads, spans }) {
  const { events } = subjectOf(graph);
  const { slice, slices, thread } = events;
  const load = new Float64Array(index.time.slices + 1); // Changes, at first.
  for (let run = graph.begin; run < graph.end; ++run) {
    if (!threads[thread[run]]) continue;
    const each = events.amountOf(run, spans) / slices[run];
    load[slice[run]] += each;
    load[slice[run] + slices[run]] -= each;
  }
  for (let i = 1; i < load.length; ++i) load[i] += load[i - 1];
  return load.map((level) => (level > 1e-3 ? level : 0)); // Less is rounding.
}

/**
 * Adds a part of a run to the sums. This loop is most of the cost of a choice.
 * @param {Moments} events
 * @param {number} run
 * @param {number} part
 * @param {Uint8Array | null} spans
 * @param {Float64Array} byLeaf
 * @param {Float64Array} bySpan Also gets the spans that are not chosen.
 */
function addRun(
  { first, leaf, span, amount },
  run,
  part,
  spans,
  byLeaf,
  bySpan,
) {
  for (let i = first[run], end = first[run + 1]; i < end; ++i) {
    const weight = amount[i] * part;
    const name = span[i];
    bySpan[name] += weight;
    if (spans === null || spans[name] !== 0) byLeaf[leaf[i]] += weight;
  }
}

export class Selected {
  #choice;
  /** @type {{runs: number[][], weights: Float64Array} | null} */
  #byThread = null;

  /** @param {Choice} choice */
  constructor(choice) {
    const { graph, range, threads, spans } = choice;
    this.#choice = choice;
    this.subject = subjectOf(graph);
    /** Also for the threads that are not chosen. */
    this.byThread = new Float64Array(index.threads.length);
    /** Also for the spans that are not chosen. */
    this.bySpan = new Float64Array(index.spans.length);
    const { events, leaves, tree } = this.subject;
    const byLeaf = new Float64Array(leaves);
    for (let run = graph.begin; run < graph.end; ++run) {
      const part = events.partWithin(run, range[0], range[1]);
      if (part === 0) continue;
      const thread = events.thread[run];
      this.byThread[thread] += events.amountOf(run, spans) * part;
      if (threads[thread])
        addRun(events, run, part, spans, byLeaf, this.bySpan);
    }
    this.stacks = Stacks.of(tree, byLeaf);
  }

  /** The chosen threads that have any weight. */
  threads() {
    const chosen = this.#choice.threads;
    return [...chosen.keys()].filter((i) => chosen[i] && this.byThread[i] > 0);
  }

  /** @param {number} thread */
  stacksOf(thread) {
    const { events, leaves, tree } = this.subject;
    const { first, leaf, span, amount } = events;
    const { range, spans } = this.#choice;
    this.#byThread ??= {
      runs: this.#runsByThread(),
      weights: new Float64Array(leaves),
    };
    const { runs, weights } = this.#byThread;
    const touched = [];
    for (const run of runs[thread]) {
      const part = events.partWithin(run, range[0], range[1]);
      for (let i = first[run]; part > 0 && i < first[run + 1]; ++i) {
        if (spans && !spans[span[i]]) continue;
        if (weights[leaf[i]] === 0) touched.push(leaf[i]);
        weights[leaf[i]] += amount[i] * part;
      }
    }
    const stacks = new Stacks(tree, new Uint32Array(touched).sort(), weights);
    for (const each of touched) weights[each] = 0;
    return stacks;
  }

  #runsByThread() {
    const { begin, end } = this.#choice.graph;
    /** @type {number[][]} */
    const runs = index.threads.map(() => []);
    for (let run = begin; run < end; ++run)
      runs[this.subject.events.thread[run]].push(run);
    return runs;
  }
}
