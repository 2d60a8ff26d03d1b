// Weighted stacks, with the weight of any subtree at the cost of a search.

/** @import { StackTree } from "./data.js" */

export class Stacks {
  /**
   * @param {StackTree} tree
   * @param {Uint32Array} leaves Ascending.
   * @param {Float64Array} weights By leaf.
   */
  constructor(tree, leaves, weights) {
    this.tree = tree;
    this.count = leaves.length;
    /** By stack, where it ends. Ascending, so a subtree's stacks are a range. */
    this.node = new Uint32Array(this.count);
    this.depth = new Uint32Array(this.count);
    /** By stack, the weight of those before it. */
    this.before = new Float64Array(this.count + 1);
    for (let i = 0; i < this.count; ++i) {
      this.node[i] = tree.leafNode[leaves[i]];
      this.depth[i] = tree.leafDepth[leaves[i]];
      this.before[i + 1] = this.before[i] + weights[leaves[i]];
    }
    this.total = this.before[this.count];
  }

  /**
   * Those of the leaves that have a weight.
   * @param {StackTree} tree
   * @param {Float64Array} weights By leaf.
   */
  static of(tree, weights) {
    const leaves = new Uint32Array(weights.length);
    let count = 0;
    for (let leaf = 0; leaf < weights.length; ++leaf) {
      if (weights[leaf] > 0) leaves[count++] = leaf;
    }
    return new Stacks(tree, leaves.subarray(0, count), weights);
  }

  /**
   * The first stack in a range that ends at `node` or a later one.
   * @param {number} node
   */
  firstFrom(node, begin = 0, end = this.count) {
    let low = begin;
    for (let high = end; low < high; ) {
      const middle = (low + high) >>> 1;
      if (this.node[middle] < node) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  /**
   * Of the stacks that pass through a node.
   * @param {number} node
   */
  weightOf(node) {
    const begin = this.firstFrom(node);
    return (
      this.before[this.firstFrom(this.tree.after[node], begin)] -
      this.before[begin]
    );
  }

  /** Of a range of stacks. */
  maxDepth(begin = 0, end = this.count) {
    let max = 0;
    for (let i = begin; i < end; ++i) max = Math.max(max, this.depth[i]);
    return max;
  }
}
