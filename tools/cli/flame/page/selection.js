// Adds up the moments that are in the chosen range, threads and spans.
import { index, subjectOf } from "./data.js";
import { Stacks } from "./stacks.js";

/** @import { Graph } from "./data.js" */

/**
 * @typedef {object} Choice
 * @property {Graph} graph
 * @property {[number, number]} range The first slice, and the one past the last.
 * @property {Uint8Array} threads By thread, 1 if it is chosen.
 * @property {Uint8Array} spans
 */

/**
 * The part of a moment's amount that is in a range of slices.
 * @param {number} amount
 * @param {number} slice
 * @param {number} slices
 * @param {number} from
 * @param {number} to
 */
function within(amount, slice, slices, from, to) {
  const end = slice + slices;
  const overlap = (end < to ? end : to) - (slice > from ? slice : from);
  if (overlap <= 0) return 0;
  return overlap === slices ? amount : (amount * overlap) / slices;
}

/**
 * By slice, over the whole recording.
 * @param {Omit<Choice, "range">} choice
 */
export function loadOverTime({ graph, threads, spans }) {
  const { slice, slices, thread, span, amount } = subjectOf(graph).events;
  const load = new Float64Array(index.time.slices);
  const changes = new Float64Array(load.length + 1);
  for (let i = graph.begin; i < graph.end; ++i) {
    if (!(threads[thread[i]] & spans[span[i]])) continue;
    if (slices[i] === 1) {
      load[slice[i]] += amount[i];
    } else {
      changes[slice[i]] += amount[i] / slices[i];
      changes[slice[i] + slices[i]] -= amount[i] / slices[i];
    }
  }
  for (let i = 0, level = 0; i < load.length; ++i) {
    level += changes[i];
    if (level > 1e-3) load[i] += level; // Less is an error of rounding.
  }
  return load;
}

export class Selected {
  #choice;
  /** @type {{moments: Uint32Array, starts: Uint32Array, weights: Float64Array} | null} */
  #byThread = null;

  /** @param {Choice} choice */
  constructor(choice) {
    const { graph, range, threads, spans } = choice;
    const [from, to] = range;
    const subject = subjectOf(graph);
    const { leaf, slice, slices, thread, span, amount } = subject.events;
    const byLeaf = new Float64Array(subject.leaves);
    const byThread = new Float64Array(threads.length);
    const bySpan = new Float64Array(spans.length);
    for (let i = graph.begin; i < graph.end; ++i) {
      const part = within(amount[i], slice[i], slices[i], from, to);
      if (part === 0) continue;
      const hasThread = threads[thread[i]];
      if (hasThread) bySpan[span[i]] += part;
      if (!spans[span[i]]) continue;
      byThread[thread[i]] += part;
      if (hasThread) byLeaf[leaf[i]] += part;
    }
    this.#choice = choice;
    this.subject = subject;
    this.stacks = Stacks.of(subject.tree, byLeaf);
    /** Also for the threads that are not chosen. */
    this.byThread = byThread;
    /** Also for the spans that are not chosen. */
    this.bySpan = bySpan;
  }

  /** The chosen threads that have any weight. */
  threads() {
    const chosen = this.#choice.threads;
    return [...chosen.keys()].filter((i) => chosen[i] && this.byThread[i] > 0);
  }

  /** @param {number} thread */
  stacksOf(thread) {
    this.#byThread ??= this.#sortByThread();
    const { moments, starts, weights } = this.#byThread;
    const { leaf, slice, slices, amount } = this.subject.events;
    const [from, to] = this.#choice.range;
    const touched = new Uint32Array(starts[thread + 1] - starts[thread]);
    let count = 0;
    for (let k = starts[thread]; k < starts[thread + 1]; ++k) {
      const i = moments[k];
      const part = within(amount[i], slice[i], slices[i], from, to);
      if (part === 0) continue;
      if (weights[leaf[i]] === 0) touched[count++] = leaf[i];
      weights[leaf[i]] += part;
    }
    const leaves = touched.subarray(0, count).sort();
    const stacks = new Stacks(this.subject.tree, leaves, weights);
    for (const each of leaves) weights[each] = 0;
    return stacks;
  }

  #sortByThread() {
    const { graph, threads, spans } = this.#choice;
    const { thread, span } = this.subject.events;
    const starts = new Uint32Array(threads.length + 1);
    for (let i = graph.begin; i < graph.end; ++i)
      starts[thread[i]] += spans[span[i]];
    for (let i = 1; i < starts.length; ++i) starts[i] += starts[i - 1];
    const moments = new Uint32Array(starts[threads.length]);
    for (let i = graph.end; i-- > graph.begin; ) {
      if (spans[span[i]]) moments[--starts[thread[i]]] = i;
    }
    return { moments, starts, weights: new Float64Array(this.subject.leaves) };
  }
}
