// The flame graph of the selection, with its colours, legend and summary.
import { append, element } from "../../web/dom.js";
import { FlameCanvas } from "../../web/flame_canvas.js";
import { amount, percent } from "../../web/format.js";
import { isDark, onThemeChange, themeColour } from "../../web/theme.js";
import { index } from "./data.js";
import { treeOf } from "./trees.js";

/** @import { Selected } from "./selection.js" */
/** @import { State, Update } from "./state.js" */
/** @import { Frame } from "./trees.js" */

// Shades tell neighbours apart.
const SHADES = [0, -4, 1, -3, 2, -2, 3, -1, 4];

/**
 * @param {import("./data.js").Style} style
 * @param {number} shade
 */
function colourOf({ hue, saturation, lightness }, shade) {
  return isDark()
    ? `hsl(${hue} ${saturation * 0.7}% ${lightness / 2 - 4 + shade * 0.7}%)`
    : `hsl(${hue} ${saturation}% ${lightness + shade}%)`;
}

export class GraphPanel {
  #canvas;
  /** @type {Selected | null} */
  #selected = null;
  /** @type {Uint8Array | null} */
  #matches = null;
  /** @type {string[][]} By style and shade. */
  #colours = [];
  #matchColour = "";

  /** @param {Update} update */
  constructor(update) {
    this.#chooseColours();
    onThemeChange(() => this.#chooseColours()); // Before the canvas redraws.
    this.#canvas = new FlameCanvas(element("graph"), {
      colour: (/** @type {Frame} */ { label, style }) =>
        label >= 0 && this.#matches?.[label]
          ? this.#matchColour
          : this.#colours[style][Math.max(0, label) % SHADES.length],
      tooltip: (frame) => [
        frame.name,
        this.#amountOf(frame) +
          (frame.label >= 0 ? `, ${index.styles[frame.style].name}` : ""),
      ],
      onZoom: (_, zoom) => update({ zoom }),
    });
  }

  /**
   * Returns the frame that fills the width.
   * @param {Selected} selected
   * @param {State} state
   * @param {Uint8Array | null} matches By label.
   */
  show(selected, { mode, byThread, zoom }, matches) {
    this.#selected = selected;
    this.#matches = matches;
    this.#showLegend();
    return this.#canvas.show(
      treeOf(selected, mode === "reversed", byThread),
      zoom,
    );
  }

  /** @param {string} path */
  zoomTo(path) {
    return this.#canvas.zoomTo(path);
  }

  /** @param {Uint8Array | null} matches By label. */
  highlight(matches) {
    if (matches === this.#matches) return;
    this.#matches = matches;
    this.#canvas.draw();
  }

  /** @param {Frame} frame */
  #amountOf({ weight }) {
    if (!this.#selected) return "";
    const { subject, stacks } = this.#selected;
    return `${amount(weight, subject.unit)}, ${percent(weight, stacks.total)}`;
  }

  #chooseColours() {
    this.#colours = index.styles.map((style) =>
      SHADES.map((shade) => colourOf(style, shade)),
    );
    this.#matchColour = themeColour("match");
    this.#showLegend();
  }

  #showLegend() {
    const legend = element("legend");
    const used = this.#selected?.subject.tree.styles ?? 0;
    legend.replaceChildren();
    index.styles.forEach(({ name }, style) => {
      if (!(used & (1 << style))) return;
      const entry = append(legend, "span");
      append(entry, "i", "", "swatch").style.background =
        this.#colours[style][0];
      entry.append(name);
    });
  }
}
