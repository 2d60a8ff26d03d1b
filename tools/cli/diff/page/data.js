// What page.cc wrote, with the stacks as a tree.
import { readJson, readNumbers } from "../../web/dom.js";

/**
 * @typedef {object} Row
 * @property {string[]} cells
 * @property {string} frame
 * @property {string} origin
 * @property {number} change
 */

/**
 * @typedef {object} Words
 * @property {string} title
 * @property {string[]} summary
 * @property {string} verdict
 * @property {string} legend
 * @property {string[]} notes
 * @property {string[]} columns
 * @property {Row[]} changes Those that are larger than noise.
 * @property {Row[]} others
 * @property {string[]} names
 */

/**
 * Its numbers are in percent of BEFORE's total, and include its callees'.
 * @typedef {object} Frame
 * @property {string} name
 * @property {Frame | null} parent
 * @property {Frame[]} children
 * @property {number} before
 * @property {number} after
 * @property {number} certain The part of the change that is larger than noise.
 * @property {number} weight
 */

/** @typedef {"both" | "before" | "after"} Width */

const STEPS_IN_PERCENT = 1e7;

export const words = /** @type {Words} */ (readJson("words"));

/** @type {Frame[]} Each comes after its parent. */
const frames = [];

/**
 * @param {string} name
 * @param {Frame | null} parent
 */
function addFrame(name, parent) {
  /** @type {Frame} */
  const frame = {
    name,
    parent,
    children: [],
    before: 0,
    after: 0,
    certain: 0,
    weight: 0,
  };
  parent?.children.push(frame);
  frames.push(frame);
  return frame;
}

function readStacks() {
  const result = [];
  const path = [addFrame("all", null)];
  for (const numbers = readNumbers("stacks"); !numbers.atEnd(); ) {
    path.length = numbers.next() + 1;
    for (let more = numbers.next(); more > 0; --more) {
      path.push(addFrame(words.names[numbers.next()], path[path.length - 1]));
    }
    result.push({
      leaf: path[path.length - 1],
      before: numbers.next() / STEPS_IN_PERCENT,
      after: numbers.next() / STEPS_IN_PERCENT,
      row: numbers.next(),
    });
  }
  for (const { children } of frames) {
    children.sort((a, b) => (a.name < b.name ? -1 : 1));
  }
  return result;
}

const stacks = readStacks();

/**
 * Weighs the one tree anew, and returns its root.
 * @param {Width} width
 * @param {number} row Counting from 1, the row whose stacks to keep. 0 for all.
 */
export function weigh(width, row) {
  for (const frame of frames) {
    frame.before = 0;
    frame.after = 0;
    frame.certain = 0;
  }
  // A row for all code alike has no stacks of its own.
  const chosen = stacks.filter((stack) => row > 0 && stack.row === row);
  for (const stack of chosen.length > 0 ? chosen : stacks) {
    stack.leaf.before += stack.before;
    stack.leaf.after += stack.after;
    if (stack.row > 0 && stack.row <= words.changes.length) {
      stack.leaf.certain += stack.after - stack.before;
    }
  }
  for (const frame of frames.toReversed()) {
    frame.weight = width === "both" ? frame.before + frame.after : frame[width];
    if (!frame.parent) continue;
    frame.parent.before += frame.before;
    frame.parent.after += frame.after;
    frame.parent.certain += frame.certain;
  }
  return frames[0];
}
