// What some threads did over time, as stacked colours.
import { append, startDrawing } from "../../web/dom.js";
import { duration, percent } from "../../web/format.js";
import { hideTooltip, showTooltip } from "../../web/tooltip.js";
import { barAt, bars, rangeText, sumOver } from "./axis.js";
import { index, readLanes, STATES, WHOLE_SLICE } from "./data.js";

const HEIGHT = 18;
const RUN_SIZE = 1 + STATES.length;
const runsByThread = readLanes();

/**
 * For sorting: the threads' time, of which sleep counts for next to nothing.
 * @param {number[]} threads
 */
export function busyness(threads) {
  let sum = 0;
  for (const thread of threads) {
    const runs = runsByThread[thread];
    for (let i = 0; i < runs.length; i += RUN_SIZE) {
      sum +=
        runs[i] * (runs[i + 1] + runs[i + 2] + runs[i + 3] + runs[i + 4] / 1e9);
    }
  }
  return sum;
}

/**
 * By state and slice, how many of the threads are in it on average.
 * @param {number[]} threads
 */
function occupancy(threads) {
  return STATES.map((_, state) => {
    const series = new Float64Array(index.time.slices + 1); // Changes, at first.
    for (const thread of threads) {
      const runs = runsByThread[thread];
      for (let i = 0, slice = 0; i < runs.length; i += RUN_SIZE) {
        series[slice] += runs[i + 1 + state];
        slice += runs[i];
        series[slice] -= runs[i + 1 + state];
      }
    }
    for (let i = 1; i < series.length; ++i) series[i] += series[i - 1];
    return series.map((shares) => shares / WHOLE_SLICE);
  });
}

export class Lane {
  #track;
  #canvas;
  #states;

  /**
   * @param {HTMLElement} parent
   * @param {string} name
   * @param {number[]} threads
   */
  constructor(parent, name, threads) {
    const track = append(parent, "div", "", "track");
    this.#track = track;
    this.#canvas = append(track, "canvas");
    this.#canvas.style.height = `${HEIGHT}px`;
    this.#states = occupancy(threads);
    track.role = "img";
    track.ariaLabel = this.#describe([0, index.time.slices]).join(", ");
    track.onmouseleave = hideTooltip;
    track.onmousemove = (event) => {
      const range = barAt(track, event);
      const lines = [
        name,
        `${rangeText(range)}: ${this.#describe(range).join(", ")}`,
        `In all: ${track.ariaLabel}`,
      ];
      showTooltip(lines, event.clientX, event.clientY);
    };
  }

  /**
   * The full height is one thread, or the most that are seen at once.
   * @param {number} width
   * @param {string[]} colours By state.
   */
  draw(width, colours) {
    const context = startDrawing(this.#canvas, width, HEIGHT);
    const all = bars(width);
    const levels = all.map(({ range }) =>
      this.#states.map(
        (series) => sumOver(series, range) / (range[1] - range[0]),
      ),
    );
    const peak = Math.max(
      1,
      ...levels.map((each) => each.reduce((a, b) => a + b)),
    );
    const tops = all.map(() => HEIGHT - 1);
    colours.forEach((colour, state) => {
      context.fillStyle = colour;
      all.forEach((bar, i) => {
        const height = ((HEIGHT - 2) * levels[i][state]) / peak;
        tops[i] -= height;
        if (height > 0) context.fillRect(bar.x, tops[i], bar.width, height);
      });
    });
  }

  width() {
    return this.#track.clientWidth;
  }

  /** @param {import("./axis.js").Range} range */
  #describe(range) {
    const nanos = this.#states.map(
      (series) => sumOver(series, range) * index.time.sliceNanos,
    );
    const known = nanos.reduce((a, b) => a + b);
    if (known === 0) return ["not known"];
    return STATES.flatMap((state, i) =>
      nanos[i] > 0
        ? [`${state} ${duration(nanos[i])} (${percent(nanos[i], known)})`]
        : [],
    );
  }
}
