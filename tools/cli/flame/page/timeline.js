// The chosen view's amount over time, with the garbage collector's pauses.
import { append, element, startDrawing } from "../../web/dom.js";
import { amount, counted, duration } from "../../web/format.js";
import { onThemeChange, themeColour } from "../../web/theme.js";
import { hideTooltip, showTooltip } from "../../web/tooltip.js";
import {
  barAt,
  bars,
  clockText,
  nanosAt,
  rangeText,
  sliceAt,
  sumOver,
  ticks,
} from "./axis.js";
import { index, readPauses } from "./data.js";

/** @import { Unit } from "../../web/format.js" */
/** @import { Range } from "./axis.js" */

// From the top: the marks of pauses, the bars, and the times.
const MARKS = 8;
const BASELINE = 56;
const HEIGHT = 72;

export class Timeline {
  #track = element("timeline");
  #canvas = append(this.#track, "canvas");
  #pauses = readPauses();
  /** @type {Float64Array} */
  #load = new Float64Array(index.time.slices);
  /** @type {Unit} */
  #unit = "samples";

  constructor() {
    this.#track.onmousemove = (event) => this.#point(event);
    this.#track.onmouseleave = hideTooltip;
    new ResizeObserver(() => this.#draw()).observe(this.#track);
    onThemeChange(() => this.#draw());
  }

  /**
   * @param {Float64Array} load By slice.
   * @param {Unit} unit
   */
  showLoad(load, unit) {
    this.#load = load;
    this.#unit = unit;
    this.#draw();
  }

  /** @param {Range | null} chosen */
  showRange(chosen) {
    /** @type {Range} */
    const range = chosen ?? [0, index.time.slices];
    const clock = `${clockText(range[0])} to ${clockText(range[1])}`;
    const text = chosen ? rangeText(range) : "Drag to choose a range";
    element("range").textContent = `${text}\n${clock}`;
    element("clear-range").hidden = !chosen;
    const summary = element("pause-summary");
    summary.replaceChildren();
    if (this.#pauses.length === 0) return;
    append(summary, "i", "", "swatch").style.background = "var(--pause)";
    summary.append(this.#pausesText(range) || "No GC pauses");
  }

  /**
   * Empty if there are none.
   * @param {Range} range
   */
  #pausesText(range) {
    const [from, to] = range.map(nanosAt);
    const pauses = this.#pauses.filter(
      ({ begin, nanos }) => begin < to && begin + nanos >= from,
    );
    if (pauses.length === 0) return "";
    const longest = pauses.reduce((a, b) => (b.nanos > a.nanos ? b : a));
    if (pauses.length === 1)
      return `1 GC pause, ${duration(longest.nanos)}: ${longest.name}`;
    return `${counted(pauses.length, "GC pause")}, the longest ${duration(longest.nanos)}`;
  }

  #draw() {
    const width = this.#track.clientWidth;
    const context = startDrawing(this.#canvas, width, HEIGHT);
    const scale = width / index.time.slices;

    const all = bars(width);
    const levels = all.map(
      ({ range }) => sumOver(this.#load, range) / (range[1] - range[0]),
    );
    const peak = Math.max(...levels);
    context.fillStyle = themeColour("load");
    all.forEach((bar, i) => {
      if (levels[i] === 0) return;
      const height = Math.max(1, ((BASELINE - MARKS) * levels[i]) / peak);
      context.fillRect(bar.x, BASELINE - height, bar.width, height);
    });

    // A mark is as wide as its pause, and taller the longer that was.
    const longest = this.#pauses.reduce(
      (max, { nanos }) => Math.max(max, nanos),
      1,
    );
    context.fillStyle = themeColour("pause");
    for (const { begin, nanos } of this.#pauses) {
      const size = Math.max(1, (nanos / index.time.sliceNanos) * scale);
      const x = Math.min(width - 1, Math.round(sliceAt(begin) * scale));
      context.fillRect(x, 0, size, 3 + (2 * MARKS * nanos) / longest);
    }

    context.fillStyle = themeColour("muted");
    context.font = "11px system-ui, sans-serif";
    context.fillRect(0, BASELINE, width, 1);
    for (const { slice, text } of ticks(width / 80)) {
      const x = Math.round(slice * scale);
      context.fillRect(x, BASELINE, 1, 5);
      if (x + 3 + context.measureText(text).width <= width)
        context.fillText(text, x + 3, HEIGHT - 3);
    }
  }

  /** @param {MouseEvent} event */
  #point(event) {
    const range = barAt(this.#track, event);
    const lines = [
      `${rangeText(range)} (${clockText(range[0])})`,
      amount(sumOver(this.#load, range), this.#unit),
      this.#pausesText(range),
    ];
    showTooltip(lines.filter(Boolean), event.clientX, event.clientY);
  }
}
