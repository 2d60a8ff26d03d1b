// Draws a flame graph with its root at the top, for the mouse and the keyboard.
import { append, startDrawing } from "./dom.js";
import { FlameLayout } from "./flame_layout.js";
import { onThemeChange, themeColour } from "./theme.js";
import { hideTooltip, showTooltip } from "./tooltip.js";

/** @import { Box, FlameNode, FlameTree } from "./flame_layout.js" */

const ROW_HEIGHT = 18;

/**
 * @template {FlameNode} Node
 * @typedef {object} FlameOptions
 * @property {(node: Node) => string} colour A fill on which --frame-text reads.
 * @property {(node: Node) => string[]} tooltip Lines, of which the first is bold.
 * @property {(node: Node, path: string) => void} [onZoom] After the user zooms.
 *     show() and zoomTo() take the path, which is empty for the root.
 */

/**
 * Drops the package before it cuts the end off.
 * @param {CanvasRenderingContext2D} context
 * @param {string} name
 * @param {number} width
 */
function fitLabel(context, name, width) {
  /** @param {string} text */
  const measure = (text) => context.measureText(text).width;
  const whole = name.slice(0, width); // No letter is under a pixel wide.
  if (measure(whole) <= width) return whole;
  const short = name.replace(/^([a-z]\w*[./])+(?=[A-Z])/, "").slice(0, width);
  const needed = measure(short);
  if (needed <= width) return short;
  let length = Math.floor((short.length * width) / needed);
  while (length > 1 && measure(`${short.slice(0, length)}…`) > width) --length;
  return length > 1 ? `${short.slice(0, length)}…` : "";
}

/** @template {FlameNode} Node */
export class FlameCanvas {
  #scroller;
  #rows;
  #canvas;
  #options;
  /** @type {FlameLayout<Node> | null} */
  #layout = null;
  /** @type {Box<Node> | null} Where the arrow keys have led. */
  #cursor = null;
  #drawnTop = 0;

  /**
   * @param {HTMLElement} scroller An empty element whose height the page sets.
   * @param {FlameOptions<Node>} options
   */
  constructor(scroller, options) {
    this.#scroller = scroller;
    this.#options = options;
    scroller.classList.add("flame");
    scroller.tabIndex = 0;
    scroller.role = "application";
    scroller.ariaLabel =
      "Flame graph. Arrows move, Enter zooms, Escape goes back.";
    this.#rows = append(scroller, "div");
    const canvas = append(this.#rows, "canvas");
    this.#canvas = canvas;
    canvas.onmousemove = (event) => this.#point(event);
    canvas.onmouseleave = hideTooltip;
    canvas.onclick = (event) => {
      const box = this.#boxAt(event);
      this.#cursor = null;
      if (box) this.#zoomForUser(box);
      this.#point(event);
    };
    scroller.onkeydown = (event) => this.#press(event);
    scroller.onblur = hideTooltip;
    scroller.onscroll = () => {
      if (scroller.scrollTop === this.#drawnTop) return;
      hideTooltip();
      this.draw();
    };
    new ResizeObserver(() => this.draw()).observe(scroller);
    onThemeChange(() => this.draw());
  }

  /**
   * Returns the node that it zoomed to.
   * @param {FlameTree<Node>} tree
   */
  show(tree, path = "") {
    this.#layout = new FlameLayout(tree);
    this.#cursor = null;
    return this.#zoom(this.#layout, this.#layout.find(path));
  }

  /**
   * The same for the tree that is shown, if one is.
   * @param {string} path
   */
  zoomTo(path) {
    const layout = this.#layout;
    if (!layout) return null;
    const box = layout.find(path);
    if (box === layout.zoomed) return box.node;
    this.#cursor = null;
    return this.#zoom(layout, box);
  }

  /**
   * Call it when the colours change. The canvas covers only the window, since
   * browsers refuse one as tall as a deep stack.
   */
  draw() {
    const layout = this.#layout;
    const width = this.#rows.clientWidth;
    if (!layout || width === 0) return;
    const { clientHeight, scrollTop } = this.#scroller;
    this.#drawnTop = scrollTop;
    const context = startDrawing(this.#canvas, width, clientHeight);
    const textColour = themeColour("frame-text");
    const end = (scrollTop + clientHeight) / ROW_HEIGHT;
    for (let depth = Math.floor(scrollTop / ROW_HEIGHT); depth < end; ++depth) {
      const y = depth * ROW_HEIGHT - scrollTop;
      const fill = depth < layout.zoomed.depth ? 0.5 : 1;
      for (const box of layout.row(depth, width)) {
        const [x, right] = layout.extent(box, width);
        const size = right - x;
        context.globalAlpha = fill;
        context.fillStyle = this.#options.colour(box.node);
        context.fillRect(x, y, size > 2 ? size - 1 : size, ROW_HEIGHT - 1);
        if (size <= 28) continue;
        context.globalAlpha = 1;
        context.fillStyle = textColour;
        context.fillText(
          fitLabel(context, box.node.name, size - 7),
          x + 3,
          y + 13,
        );
      }
    }
    if (!this.#cursor) return;
    const [x, right] = layout.extent(this.#cursor, width);
    const y = this.#cursor.depth * ROW_HEIGHT - scrollTop;
    context.globalAlpha = 1;
    context.lineWidth = 2;
    context.strokeStyle = themeColour("text");
    context.strokeRect(
      x + 1,
      y + 1,
      Math.max(1, right - x - 3),
      ROW_HEIGHT - 3,
    );
  }

  /**
   * @param {FlameLayout<Node>} layout
   * @param {Box<Node>} box
   */
  #zoom(layout, box) {
    layout.zoom(box);
    this.#rows.style.height = `${(layout.countRows() + 1) * ROW_HEIGHT}px`;
    this.#reveal(box, 3);
    this.draw();
    return box.node;
  }

  /** @param {Box<Node>} box */
  #zoomForUser(box) {
    if (!this.#layout) return;
    this.#zoom(this.#layout, box);
    this.#options.onZoom?.(box.node, this.#layout.pathTo(box));
  }

  /**
   * Scrolls, if the box is out of sight, to leave so many rows above it.
   * @param {Box<Node>} box
   * @param {number} rowsAbove
   */
  #reveal(box, rowsAbove) {
    const scroller = this.#scroller;
    const y = box.depth * ROW_HEIGHT - scroller.scrollTop;
    if (y >= 0 && y + ROW_HEIGHT <= scroller.clientHeight) return;
    scroller.scrollTop = (box.depth - rowsAbove) * ROW_HEIGHT;
  }

  /** @param {MouseEvent} event */
  #boxAt(event) {
    const layout = this.#layout;
    const width = this.#rows.clientWidth;
    const { left, top } = this.#canvas.getBoundingClientRect();
    const x = event.clientX - left;
    const y = event.clientY - top + this.#scroller.scrollTop;
    return layout?.row(Math.floor(y / ROW_HEIGHT), width).findLast((box) => {
      const [start, end] = layout.extent(box, width);
      return start <= x && x < end;
    });
  }

  /** @param {MouseEvent} event */
  #point(event) {
    const box = this.#boxAt(event);
    this.#canvas.style.cursor = box ? "pointer" : "";
    if (box) {
      showTooltip(
        this.#options.tooltip(box.node),
        event.clientX,
        event.clientY,
      );
    } else {
      hideTooltip();
    }
  }

  /**
   * Where a key leads from a box, or undefined if it is not a key that moves.
   * @param {FlameLayout<Node>} layout
   * @param {Box<Node>} from
   * @param {string} key
   */
  #move(layout, from, key) {
    /** @param {Box<Node>} box */
    const widestChild = (box) =>
      box.depth < layout.zoomed.depth
        ? layout.row(box.depth + 1, this.#rows.clientWidth)[0]
        : layout
            .childrenOf(box)
            .reduce(
              (a, b) => (a === box || b.node.weight > a.node.weight ? b : a),
              box,
            );
    /**
     * @param {(box: Box<Node>) => Box<Node>} step
     * @param {number} times
     */
    const repeat = (step, times) => {
      let box = from;
      for (let i = 0; i < times && step(box) !== box; ++i) box = step(box);
      return box;
    };
    const row = layout.row(from.depth, this.#rows.clientWidth);
    const page = Math.floor(this.#scroller.clientHeight / ROW_HEIGHT);
    switch (key) {
      case "ArrowLeft":
        return row.findLast((box) => box.left < from.left) ?? from;
      case "ArrowRight":
        return row.find((box) => box.left > from.left) ?? from;
      case "ArrowUp":
        return from.parent ?? from;
      case "ArrowDown":
        return widestChild(from);
      case "PageUp":
        return repeat((box) => box.parent ?? box, page);
      case "PageDown":
        return repeat(widestChild, page);
      case "Home":
        return layout.root;
      case "End":
        return repeat(widestChild, Infinity);
      default:
        return undefined;
    }
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const layout = this.#layout;
    if (!layout || event.altKey || event.ctrlKey || event.metaKey) return;
    const from = this.#cursor ?? layout.zoomed;
    if (event.key === "Enter") {
      this.#zoomForUser(from);
    } else if (event.key === "Escape" && layout.zoomed !== layout.root) {
      this.#cursor = null;
      hideTooltip();
      this.#zoomForUser(layout.root);
    } else {
      const to = this.#move(layout, from, event.key);
      if (!to) return;
      this.#moveCursor(layout, to);
    }
    event.preventDefault();
  }

  /**
   * @param {FlameLayout<Node>} layout
   * @param {Box<Node>} box
   */
  #moveCursor(layout, box) {
    const scroller = this.#scroller;
    this.#cursor = box;
    this.#reveal(box, Math.floor(scroller.clientHeight / ROW_HEIGHT / 2));
    this.draw();
    const { left, top } = this.#canvas.getBoundingClientRect();
    const [x] = layout.extent(box, this.#rows.clientWidth);
    const y = box.depth * ROW_HEIGHT - scroller.scrollTop;
    showTooltip(this.#options.tooltip(box.node), left + x, top + y + 4);
  }
}
