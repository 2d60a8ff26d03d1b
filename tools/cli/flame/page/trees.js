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
 * @property {Uint32Array} next By stack, its first node that is in no frame yet.
 */

/** By label. It is all zeros between calls. */
const counts = new Uint32Array(index.labels.length);

/** The stacks that end in the same labels. */
class ReversedFrame {
  /** @type {Frame[] | null} */
  #children = null;

  /**
   * Takes the next node of each of its stacks, unless it is the root.
   * @param {Climb} climb
   * @param {number} label
   * @param {number} depth
   * @param {number} begin
   * @param {number} end
   */
  constructor(climb, label, depth, begin, end) {
    const { stacks, order, next } = climb;
    const { frame, parent } = stacks.tree;
    const byStyle = index.styles.map(() => 0);
    for (let i = begin; depth > 0 && i < end; ++i) {
      const stack = order[i];
      byStyle[frame[next[stack]] & STYLE_MASK] +=
        stacks.before[stack + 1] - stacks.before[stack];
      next[stack] = parent[next[stack]];
    }
    this.label = label;
    this.style = byStyle.indexOf(Math.max(...byStyle));
    this.name = index.labels[label];
    this.weight = byStyle.reduce((a, b) => a + b);
    this.climb = climb;
    this.depth = depth;
    this.begin = begin;
    this.end = end;
  }

  children() {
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

  /**
   * A counting sort by the next label. Stacks that have none go last.
   * @returns {Frame[]}
   */
  #split() {
    const { climb, begin, end } = this;
    const { order, next } = climb;
    const { frame } = climb.stacks.tree;
    const unsorted = order.slice(begin, end);
    const labels = [];
    for (let i = 0; i < unsorted.length; ++i) {
      const node = next[unsorted[i]];
      const label = frame[node] >>> STYLE_BITS;
      if (node !== 0 && counts[label]++ === 0) labels.push(label);
    }
    labels.sort((a, b) => a - b);
    let place = begin;
    for (const label of labels) {
      const count = counts[label];
      counts[label] = place;
      place += count;
    }
    for (let i = 0; i < unsorted.length; ++i) {
      const node = next[unsorted[i]];
      order[node === 0 ? place++ : counts[frame[node] >>> STYLE_BITS]++] =
        unsorted[i];
    }
    place = begin;
    return labels.map((label) => {
      const child = new ReversedFrame(
        climb,
        label,
        this.depth + 1,
        place,
        counts[label],
      );
      place = counts[label];
      counts[label] = 0;
      return child;
    });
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
  const climb = { stacks, order, next: stacks.node.slice() };
  return new ReversedFrame(climb, 0, 0, 0, stacks.count).children();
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
