// The ranked changes and the words around them.
import { append, element } from "../../web/dom.js";
import { words } from "./data.js";

/** @import { Row } from "./data.js" */

/** @type {HTMLElement[]} */
const lines = [];

/**
 * @param {Row} row
 * @param {string} className
 * @param {(row: number) => void} choose
 */
function addRow(row, className, choose) {
  const line = append(element("rows"), "tr", "", className);
  const number = lines.push(line);
  for (const cell of row.cells) append(line, "td", cell);
  append(append(line, "td", row.frame), "span", ` ${row.origin}`, "muted");
  line.tabIndex = 0;
  line.onclick = () => choose(number);
  line.onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    choose(number);
  };
}

/** @param {(row: number) => void} choose Takes a row, counting from 1. */
export function showTable(choose) {
  document.title = words.title;
  element("title").textContent = words.title;
  for (const line of words.summary) append(element("summary"), "span", line);
  element("verdict").textContent = words.verdict;
  for (const column of [...words.columns, "Frame"]) {
    append(element("columns"), "th", column);
  }
  for (const row of words.changes) {
    addRow(row, row.change > 0 ? "grew" : "shrank", choose);
  }
  if (words.others.length > 0) {
    const line = append(element("rows"), "tr");
    const text = "The largest differences that may be noise";
    append(line, "th", text).colSpan = words.columns.length + 1;
  }
  for (const row of words.others) addRow(row, "muted", choose);
  const help = `${words.legend} Choose a row to draw only its stacks.`;
  append(element("notes"), "div", help);
  for (const note of words.notes) {
    append(element("notes"), "div", `Note: ${note}`);
  }
}

/** @param {number} row Counting from 1. 0 for none. */
export function markRow(row) {
  for (const [index, line] of lines.entries()) {
    line.ariaCurrent = String(index + 1 === row);
  }
}
