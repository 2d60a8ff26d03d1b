// Places the nodes of a tree in rows. It asks only for the nodes that are
// drawn, so the cost follows the window's size and not the tree's.

/** @typedef {{name: string, weight: number}} FlameNode */

/**
 * @template {FlameNode} Node
 * @typedef {object} FlameTree
 * @property {Node} root
 * @property {(node: Node) => Node[]} children From left to right. Together they
 *     weigh no more than `node`.
 * @property {(node: Node) => number} [levelsBelow] Saves a walk of the subtree.
 */

/**
 * @template {FlameNode} Node
 * @typedef {object} Box
 * @property {Node} node
 * @property {Box<Node> | null} parent
 * @property {number} depth
 * @property {number} left The weight to the left of it.
 * @property {Box<Node>[] | null} children Null until they are asked for.
 */

/**
 * Five characters that stand for a name in a path.
 * @param {string} name
 */
function keyOf(name) {
  let hash = 0;
  for (let i = 0; i < name.length; ++i) {
    hash = Math.imul(hash ^ name.charCodeAt(i), 0x01000193) + 1;
  }
  return ((hash >>> 0) % 36 ** 5).toString(36).padStart(5, "0");
}

/** @template {FlameNode} Node */
export class FlameLayout {
  #tree;
  #width = 0;
  /** @type {Box<Node>[][]} By depth, for `zoomed` and #width. */
  #rows = [];

  /** @param {FlameTree<Node>} tree */
  constructor(tree) {
    this.#tree = tree;
    /** @type {Box<Node>} */
    this.root = {
      node: tree.root,
      parent: null,
      depth: 0,
      left: 0,
      children: null,
    };
    /** The box that fills the width. */
    this.zoomed = this.root;
  }

  /** @param {Box<Node>} parent */
  childrenOf(parent) {
    let end = parent.left;
    parent.children ??= this.#tree
      .children(parent.node)
      .filter((node) => node.weight > 0)
      .map((node) => {
        const left = end;
        end += node.weight;
        return { node, parent, depth: parent.depth + 1, left, children: null };
      });
    return parent.children;
  }

  /**
   * Text, fit for a URL, that finds the box again in a tree of other weights.
   * @param {Box<Node>} box
   */
  pathTo(box) {
    let path = "";
    for (let at = box; at.parent; at = at.parent)
      path = keyOf(at.node.name) + path;
    return path;
  }

  /**
   * The deepest box on a path that this tree has.
   * @param {string} path
   */
  find(path) {
    let box = this.root;
    for (const key of path.match(/.{5}/g) ?? []) {
      const next = this.childrenOf(box).find(
        ({ node }) => keyOf(node.name) === key,
      );
      if (!next) break;
      box = next;
    }
    return box;
  }

  /** @param {Box<Node>} box */
  zoom(box) {
    this.zoomed = box;
    this.#rows = [];
  }

  /** Of the zoomed box, with its ancestors and descendants. */
  countRows() {
    const { node, depth } = this.zoomed;
    const tree = this.#tree;
    if (tree.levelsBelow) return depth + 1 + tree.levelsBelow(node);
    let rows = depth;
    for (let row = [node]; row.length > 0; ++rows) {
      row = row.flatMap((each) => tree.children(each));
    }
    return rows;
  }

  /**
   * The pixels at which a box starts and ends. It has at least one.
   * @param {Box<Node>} box
   * @param {number} width
   */
  extent(box, width) {
    if (box.depth <= this.zoomed.depth) return [0, width];
    const scale = width / this.zoomed.node.weight;
    const start = (box.left - this.zoomed.left) * scale;
    const x = Math.min(width - 1, Math.round(start));
    return [x, Math.max(x + 1, Math.round(start + box.node.weight * scale))];
  }

  /**
   * The boxes to draw, from left to right. Of those that start in one pixel, it
   * has the widest.
   * @param {number} depth
   * @param {number} width
   */
  row(depth, width) {
    if (width !== this.#width || this.#rows.length === 0) {
      this.#width = width;
      this.#rows = [[this.zoomed]];
      for (let at = this.zoomed.parent; at; at = at.parent)
        this.#rows.push([at]);
      this.#rows.reverse();
    }
    while (this.#rows.length <= depth) {
      this.#rows.push(this.#rowBelow(this.#rows[this.#rows.length - 1]));
    }
    return this.#rows[depth] ?? [];
  }

  /** @param {Box<Node>[]} parents */
  #rowBelow(parents) {
    const scale = this.#width / this.zoomed.node.weight;
    /** @type {Box<Node>[]} */
    const row = [];
    let lastPixel = -1;
    for (const parent of parents) {
      for (const box of this.childrenOf(parent)) {
        const pixel = Math.round((box.left - this.zoomed.left) * scale);
        if (pixel !== lastPixel) {
          row.push(box);
        } else if (box.node.weight > row[row.length - 1].node.weight) {
          row[row.length - 1] = box;
        }
        lastPixel = pixel;
      }
    }
    return row;
  }
}
