// Totals by method. A stack counts once for a method, however it recurses.
import { index, STYLE_BITS } from "./data.js";

/** @import { Stacks } from "./stacks.js" */

/**
 * By label, the weight of the stacks that end in it, and of those that have it.
 * @param {Stacks} stacks
 */
export function methodTotals({ tree, count, node, before }) {
  const { frame, parent } = tree;
  const self = new Float64Array(index.labels.length);
  const total = new Float64Array(index.labels.length);
  // By label, how often it is on the current stack, and since which one.
  const open = new Uint32Array(index.labels.length);
  const since = new Uint32Array(index.labels.length);
  let previous = 0;
  for (let i = 0; i <= count; ++i) {
    const leaf = i < count ? node[i] : 0;
    if (leaf > 0) self[frame[leaf] >>> STYLE_BITS] += before[i + 1] - before[i];
    // In preorder, only the nodes past the previous leaf are new.
    let shared = leaf;
    for (; shared > previous; shared = parent[shared]) {
      const label = frame[shared] >>> STYLE_BITS;
      if (open[label]++ === 0) since[label] = i;
    }
    for (let gone = previous; gone !== shared; gone = parent[gone]) {
      const label = frame[gone] >>> STYLE_BITS;
      if (--open[label] === 0) total[label] += before[i] - before[since[label]];
    }
    previous = leaf;
  }
  return { self, total };
}

/**
 * By label, the weight of the stacks in which it calls `method` directly, and
 * of those in which `method` calls it.
 * @param {Stacks} stacks
 * @param {number} method A label.
 */
export function neighboursOf(stacks, method) {
  const { frame, parent, after } = stacks.tree;
  const sums = () => ({
    weights: new Float64Array(index.labels.length),
    countedTo: new Uint32Array(index.labels.length),
  });
  const callers = sums();
  const callees = sums();
  /**
   * @param {typeof callers} to
   * @param {number} neighbour
   * @param {number} callee
   */
  const add = ({ weights, countedTo }, neighbour, callee) => {
    const label = frame[neighbour] >>> STYLE_BITS;
    if (callee < countedTo[label]) return;
    countedTo[label] = after[callee];
    weights[label] += stacks.weightOf(callee);
  };
  for (let node = 1; node < frame.length; ++node) {
    const above = parent[node];
    if (above === 0) continue;
    if (frame[node] >>> STYLE_BITS === method) add(callers, above, node);
    if (frame[above] >>> STYLE_BITS === method) add(callees, node, node);
  }
  return { callers: callers.weights, callees: callees.weights };
}

/**
 * The weight of the stacks that have a matching frame.
 * @param {Stacks} stacks
 * @param {Uint8Array} matches By label.
 */
export function matchedWeight({ tree, count, node, before }, matches) {
  const { frame, after } = tree;
  let weight = 0;
  let stack = 0;
  for (let at = 1; at < frame.length; ++at) {
    if (!matches[frame[at] >>> STYLE_BITS]) continue;
    while (stack < count && node[stack] < at) ++stack;
    const first = stack;
    while (stack < count && node[stack] < after[at]) ++stack;
    weight += before[stack] - before[first];
    at = after[at] - 1;
  }
  return weight;
}
