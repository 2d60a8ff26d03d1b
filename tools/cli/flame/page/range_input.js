// Chooses a range of time with the pointer or the keyboard, and shows it.

import { clamp } from "./axis.js";
import { index } from "./data.js";

/** @import { Range } from "./axis.js" */
/** @import { Update } from "./state.js" */

const { slices } = index.time;
const LEAST_DRAG_PIXELS = 3;

export class RangeInput {
  #update;
  /** @type {Range | null} */
  #range = null;

  /**
   * @param {HTMLElement} keyTarget
   * @param {Update} update
   */
  constructor(keyTarget, update) {
    this.#update = update;
    keyTarget.onkeydown = (event) => this.#press(event);
    document.addEventListener("pointerdown", (event) => {
      const track =
        event.target instanceof Element && event.target.closest(".track");
      if (track && event.button === 0) this.#drag(track, event);
    });
  }

  /** @param {Range | null} range */
  show(range) {
    this.#range = range;
    const { classList, style } = document.body;
    classList.toggle("ranged", range !== null);
    if (!range) return;
    style.setProperty("--from", `${(100 * range[0]) / slices}%`);
    style.setProperty("--to", `${(100 * range[1]) / slices}%`);
  }

  /**
   * The graph follows once a frame. A click without a drag clears the range.
   * @param {Element} track
   * @param {PointerEvent} start
   */
  #drag(track, start) {
    const { left, width } = track.getBoundingClientRect();
    /** @param {PointerEvent} event */
    const sliceOf = (event) =>
      clamp(
        Math.floor(((event.clientX - left) / width) * slices),
        0,
        slices - 1,
      );
    /** @type {Range | null} */
    let range = null;
    let frame = 0;
    /** @param {PointerEvent} event */
    const move = (event) => {
      if (!range && Math.abs(event.clientX - start.clientX) < LEAST_DRAG_PIXELS)
        return;
      const ends = [sliceOf(start), sliceOf(event)];
      range = [Math.min(...ends), Math.max(...ends) + 1];
      cancelAnimationFrame(frame);
      frame = requestAnimationFrame(() => this.#update({ range }, "none"));
    };
    const dragging = new AbortController();
    const earlier = this.#range;
    /** @param {Range | null} result */
    const finish = (result) => {
      dragging.abort();
      cancelAnimationFrame(frame);
      this.#update({ range: result });
    };
    const { signal } = dragging;
    addEventListener("pointermove", move, { signal });
    addEventListener("pointerup", () => finish(range), { signal });
    addEventListener("pointercancel", () => finish(earlier), { signal });
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "Escape" && this.#range) {
      this.#update({ range: null });
    } else if (direction) {
      this.#update(
        { range: this.#stepped(direction, event.shiftKey) },
        "replace",
      );
    } else {
      return;
    }
    event.preventDefault();
  }

  /**
   * @param {number} direction
   * @param {boolean} resizes
   * @returns {Range}
   */
  #stepped(direction, resizes) {
    const step = Math.ceil(slices / 50);
    if (!this.#range)
      return direction > 0 ? [0, step] : [slices - step, slices];
    const [from, to] = this.#range;
    if (resizes) return [from, clamp(to + direction * step, from + 1, slices)];
    const shift = clamp(
      direction * Math.min(step, to - from),
      -from,
      slices - to,
    );
    return [from + shift, to + shift];
  }
}
