// Reads what page.cc embeds. A subject is decoded when it is first shown.
import { readJson, readNumbers } from "../../web/dom.js";

/** @import { NumberReader } from "../../web/dom.js" */
/** @import { Unit } from "../../web/format.js" */

/**
 * @typedef {object} SubjectInfo
 * @property {Unit} unit
 * @property {string} notes
 * @property {string} hidden What --minwidth left out.
 * @property {number} nodes
 * @property {number} leaves
 * @property {number} moments
 *
 * @typedef {object} Graph A range of a subject's moments, with a button.
 * @property {string} name
 * @property {number} total
 * @property {number} subject
 * @property {number} begin
 * @property {number} end
 *
 * @typedef {object} Time In nanoseconds from the start, but for `startMillis`.
 * @property {number} startMillis Since 1970.
 * @property {number} duration
 * @property {number} origin Where slice 0 starts.
 * @property {number} sliceNanos
 * @property {number} slices
 *
 * @typedef {{name: string, hue: number, saturation: number, lightness: number}} Style
 * @typedef {{name: string, threads: number[]}} Pool
 *
 * @typedef {object} Index
 * @property {string} title
 * @property {boolean} reversed
 * @property {boolean} byThread
 * @property {Time} time
 * @property {Style[]} styles The last is for the root and for threads.
 * @property {SubjectInfo[]} subjects
 * @property {Graph[]} graphs
 * @property {string[]} threads
 * @property {Pool[]} pools
 * @property {string[]} spans The first is empty, for events outside any span.
 * @property {string[]} pauseNames
 * @property {string[]} labels The frames' names, sorted.
 */

export const index = /** @type {Index} */ (readJson("index"));

/** A frame is its label shifted left by this, plus its style. */
export const STYLE_BITS = 4;
export const STYLE_MASK = (1 << STYLE_BITS) - 1;

/** The stacks as a prefix tree. Node 0 is the root, and nodes are in preorder. */
export class StackTree {
  /**
   * Each node after the root is (frame + 1) * 2, plus 1 if a number follows:
   * how many levels to climb from the last node to its parent. In place of
   * frame + 1, 0 repeats the last callee of the parent's label. Then come the
   * differences between the nodes at which stacks end.
   * @param {NumberReader} numbers
   * @param {SubjectInfo} info
   */
  constructor(numbers, { nodes, leaves }) {
    const frame = new Uint32Array(nodes);
    const parent = new Uint32Array(nodes);
    const after = new Uint32Array(nodes).fill(nodes);
    const depth = new Uint32Array(nodes);
    const lastCallee = new Uint32Array(index.labels.length);
    let styles = 0;
    for (let node = 1; node < nodes; ++node) {
      const head = numbers.next();
      let above = node - 1;
      for (let climb = head & 1 ? numbers.next() : 0; climb > 0; --climb) {
        after[above] = node;
        above = parent[above];
      }
      const caller = frame[above] >>> STYLE_BITS;
      if (head > 1) lastCallee[caller] = (head >>> 1) - 1;
      frame[node] = lastCallee[caller];
      styles |= 1 << (frame[node] & STYLE_MASK);
      parent[node] = above;
      depth[node] = depth[above] + 1;
    }
    this.frame = frame;
    this.parent = parent;
    /** By node, the first node past its subtree. */
    this.after = after;
    /** A bit for each style that occurs. */
    this.styles = styles;
    /** A leaf is a node at which a stack ends. It may have children. */
    this.leafNode = new Uint32Array(leaves);
    this.leafDepth = new Uint32Array(leaves);
    for (let leaf = 0, node = 0; leaf < leaves; ++leaf) {
      node += numbers.next();
      this.leafNode[leaf] = node;
      this.leafDepth[leaf] = depth[node];
    }
  }
}

/** Events of one stack, thread and span, spread evenly over a run of slices. */
export class Moments {
  /**
   * Each is its leaf * 16, plus a bit for each field that follows because it
   * differs from the last moment's.
   * @param {NumberReader} numbers
   * @param {number} count
   */
  constructor(numbers, count) {
    this.leaf = new Uint32Array(count);
    this.slice = new Uint16Array(count);
    this.slices = new Uint16Array(count);
    this.thread = new Uint32Array(count);
    this.span = new Uint32Array(count);
    this.amount = new Float64Array(count);
    let [slice, slices, thread, span, amount] = [0, 1, 0, 0, 0];
    for (let i = 0; i < count; ++i) {
      const head = numbers.next();
      if (head & 1) {
        slice = numbers.next();
        slices = numbers.next();
      }
      if (head & 2) thread = numbers.next();
      if (head & 4) span = numbers.next();
      if (head & 8) amount = numbers.next();
      this.leaf[i] = head / 16;
      this.slice[i] = slice;
      this.slices[i] = slices;
      this.thread[i] = thread;
      this.span[i] = span;
      this.amount[i] = amount;
    }
  }
}

/** @typedef {SubjectInfo & {tree: StackTree, events: Moments}} Subject */

/** @type {Subject[]} */
const subjects = [];

/** @param {Graph} graph */
export function subjectOf({ subject }) {
  if (!subjects[subject]) {
    const info = index.subjects[subject];
    const numbers = readNumbers(`subject${subject}`);
    const tree = new StackTree(numbers, info);
    subjects[subject] = {
      ...info,
      tree,
      events: new Moments(numbers, info.moments),
    };
  }
  return subjects[subject];
}

/** In the order of time, in nanoseconds from the start. */
export function readPauses() {
  const numbers = readNumbers("pauses");
  const pauses = [];
  while (!numbers.atEnd()) {
    pauses.push({
      begin: numbers.next(),
      nanos: numbers.next(),
      name: index.pauseNames[numbers.next()],
    });
  }
  return pauses;
}

/** The states of a lane, in the order of lanes.h. */
export const STATES = ["running", "runnable", "blocked", "sleeping"];
/** The share of a slice that is all of it. */
export const WHOLE_SLICE = 10000;

/** By thread, runs of a number of slices and then a share for each state. */
export function readLanes() {
  const numbers = readNumbers("lane-runs");
  return index.threads.map(() => {
    const runs = new Uint16Array(numbers.next() * (1 + STATES.length));
    for (let i = 0; i < runs.length; ++i) runs[i] = numbers.next();
    return runs;
  });
}
