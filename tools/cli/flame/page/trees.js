// The selected stacks as trees for the flame canvas. A node's children are made
// only when they are drawn.
import { index, STYLE_BITS, STYLE_MASK } from "./data.js";

/** @import { Selected } from "./selection.js" */
/** @import { Stacks } from "./stacks.js" */

/**
 * @typedef {object} Frame
 * @property {string} name
 * @property {number} weight
 * @property {number} label An index of the labels, or -1 for a root or thread.
 * @property {number} style
 * @property {() => Frame[]} children
 * @property {() => number} levelsBelow
 */

/** A node of the prefix tree, and the range of stacks that pass through it. */
class ForwardFrame {
  /**
   * @param {Stacks} stacks
   * @param {number} node
   * @param {number} depth
   * @param {number} begin
   * @param {number} end
   */
  constructor(stacks, node, depth, begin, end) {
    const frame = stacks.tree.frame[node];
    this.label = frame >>> STYLE_BITS;
    this.style = frame & STYLE_MASK;
    this.name = index.labels[this.label];
    this.weight = stacks.before[end] - stacks.before[begin];
    this.stacks = stacks;
    this.node = node;
    this.depth = depth;
    this.begin = begin;
    this.end = end;
  }

  /** @returns {Frame[]} */
  children() {
    const { stacks, node, end } = this;
    const { after } = stacks.tree;
    const children = [];
    let begin = this.begin + (stacks.node[this.begin] === node ? 1 : 0);
    for (let child = node + 1; begin < end; child = after[child]) {
      if (stacks.node[begin] >= after[child]) continue;
      const next = stacks.firstFrom(after[child], begin, end);
      children.push(
        new ForwardFrame(stacks, child, this.depth + 1, begin, next),
      );
      begin = next;
    }
    return children;
  }

  levelsBelow() {
    return Math.max(0, this.stacks.maxDepth(this.begin, this.end) - this.depth);
  }
}

/**
 * The stacks of a reversed tree, which are sorted as its frames are opened.
 * @typedef {object} Climb
 * @property {Stacks} stacks
 * @property {Uint32Array} order Indexes of stacks. A frame has a range of it.
 * @property {Uint32Array} unsorted Room for a copy of `order`.
 * @property {Uint32Array} at By stack, its node in the deepest frame so far.
 */

// By label. They are all zeros between calls.
const counts = new Uint32Array(index.labels.length);
const weights = new Float64Array(index.labels.length);
/** Room for the labels that one split finds. */
const labels = new Uint32Array(index.labels.length);

/** The stacks that end in the same labels. */
class ReversedFrame {
  /** @type {Frame[] | null} */
  #children = null;
  #style = -1;

  /**
   * @param {Climb} climb
   * @param {number} label
   * @param {number} weight
   * @param {number} depth
   * @param {number} begin
   * @param {number} end
   */
  constructor(climb, label, weight, depth, begin, end) {
    this.climb = climb;
    this.label = label;
    this.weight = weight;
    this.depth = depth;
    this.begin = begin;
    this.end = end;
  }

  get name() {
    return index.labels[this.label];
  }

  get style() {
    if (this.#style < 0) this.#style = this.#heaviestStyle();
    return this.#style;
  }

  children() {
    this.#style = this.style; // The split moves the stacks past this frame.
    this.#children ??= this.#split();
    return this.#children;
  }

  levelsBelow() {
    const { stacks, order } = this.climb;
    let max = this.depth;
    for (let i = this.begin; i < this.end; ++i)
      max = Math.max(max, stacks.depth[order[i]]);
    return max - this.depth;
  }

  #heaviestStyle() {
    const { stacks, order, at } = this.climb;
    if (this.end - this.begin === 1)
      return stacks.tree.frame[at[order[this.begin]]] & STYLE_MASK;
    const byStyle = index.styles.map(() => 0);
    for (let i = this.begin; i < this.end; ++i) {
      const stack = order[i];
      byStyle[stacks.tree.frame[at[stack]] & STYLE_MASK] +=
        stacks.before[stack + 1] - stacks.before[stack];
    }
    return byStyle.indexOf(Math.max(...byStyle));
  }

  /**
   * A counting sort by the caller's label. Stacks that have none go last.
   * @returns {Frame[]}
   */
  #split() {
    const { climb, begin, end, depth } = this;
    const { order, unsorted, at } = climb;
    const { before, tree } = climb.stacks;
    let count = 0;
    for (let i = begin; i < end; ++i) {
      const stack = order[i];
      unsorted[i] = stack;
      if (depth > 0) at[stack] = tree.parent[at[stack]];
      if (at[stack] === 0) continue;
      const label = tree.frame[at[stack]] >>> STYLE_BITS;
      if (counts[label]++ === 0) labels[count++] = label;
      weights[label] += before[stack + 1] - before[stack];
    }
    if (count > 1) labels.subarray(0, count).sort();
    const children = [];
    let place = begin;
    for (let i = 0; i < count; ++i) {
      const label = labels[i];
      const next = place + counts[label];
      children.push(
        new ReversedFrame(climb, label, weights[label], depth + 1, place, next),
      );
      counts[label] = place;
      place = next;
    }
    for (let i = begin; i < end; ++i) {
      const node = at[unsorted[i]];
      order[node === 0 ? place++ : counts[tree.frame[node] >>> STYLE_BITS]++] =
        unsorted[i];
    }
    for (let i = 0; i < count; ++i) {
      counts[labels[i]] = 0;
      weights[labels[i]] = 0;
    }
    return children;
  }
}

/**
 * @param {Stacks} stacks
 * @param {boolean} reversed
 * @returns {Frame[]}
 */
function firstFrames(stacks, reversed) {
  if (!reversed)
    return new ForwardFrame(stacks, 0, 0, 0, stacks.count).children();
  const order = stacks.node.map((_, i) => i);
  const climb = {
    stacks,
    order,
    unsorted: order.slice(),
    at: stacks.node.slice(),
  };
  return new ReversedFrame(
    climb,
    0,
    stacks.total,
    0,
    0,
    stacks.count,
  ).children();
}

/**
 * A frame that is in no stack.
 * @param {string} name
 * @param {number} weight
 * @param {() => Frame[]} children
 * @param {() => number} levelsBelow
 * @returns {Frame}
 */
function addedFrame(name, weight, children, levelsBelow) {
  return {
    name,
    weight,
    label: -1,
    style: index.styles.length - 1,
    children,
    levelsBelow,
  };
}

/**
 * @param {Selected} selected
 * @param {boolean} reversed
 * @param {boolean} byThread
 * @returns {import("../../web/flame_layout.js").FlameTree<Frame>}
 */
export function treeOf(selected, reversed, byThread) {
  const { stacks } = selected;
  const threadFrames = () =>
    selected
      .threads()
      .sort((a, b) => (index.threads[a] < index.threads[b] ? -1 : 1))
      .map((thread) =>
        addedFrame(
          index.threads[thread],
          selected.byThread[thread],
          () => firstFrames(selected.stacksOf(thread), reversed),
          () => selected.stacksOf(thread).maxDepth(),
        ),
      );
  return {
    root: addedFrame(
      "all",
      stacks.total,
      byThread ? threadFrames : () => firstFrames(stacks, reversed),
      () => stacks.maxDepth() + (byThread ? 1 : 0),
    ),
    children: (frame) => frame.children(),
    levelsBelow: (frame) => frame.levelsBelow(),
  };
}
