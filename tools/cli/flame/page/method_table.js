// The sortable table of methods, and the callers and callees of one.
import { append, element, setPressed } from "../../web/dom.js";
import { amount, percent } from "../../web/format.js";
import { index } from "./data.js";
import { methodTotals, neighboursOf } from "./methods.js";
import { addPaged } from "./paging.js";

/** @import { Selected } from "./selection.js" */
/** @import { State, Update } from "./state.js" */

const PAGE_SIZE = 100;

/**
 * The labels that have a weight.
 * @param {Float64Array} weights
 */
function labelsIn(weights) {
  return [...weights.keys()].filter((label) => weights[label] > 0);
}

/**
 * Moves the focus between the names of a table.
 * @param {KeyboardEvent} event
 */
function moveFocus(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step || !(event.currentTarget instanceof Element)) return;
  const buttons = [...event.currentTarget.querySelectorAll("button")].filter(
    (button) => !button.closest("th"),
  );
  const at = buttons.findIndex((button) => button.matches(":focus"));
  buttons[at + step]?.focus();
  event.preventDefault();
}

export class MethodTable {
  #update;
  #list = element("methods");
  #neighbours = element("neighbours");
  /** @type {WeakMap<Selected, ReturnType<typeof methodTotals>>} */
  #totals = new WeakMap();
  #method = "";

  /** @param {Update} update */
  constructor(update) {
    this.#update = update;
    this.#list.onkeydown = moveFocus;
    this.#neighbours.onkeydown = moveFocus;
  }

  /**
   * @param {Selected} selected
   * @param {State["sort"]} sort
   * @param {Uint8Array | null} matches By label, those to list. Null for all.
   */
  showMethods(selected, sort, matches) {
    const { self, total } = this.#totalsOf(selected);
    const column = sort.replace("-", "");
    const sign = sort.startsWith("-") ? -1 : 1;
    const key = column === "self" ? self : column === "total" ? total : null;
    const labels = labelsIn(total)
      .filter((label) => !matches || matches[label])
      .sort(
        (a, b) => sign * (key ? key[a] - key[b] : a - b) || total[b] - total[a],
      );

    const hadFocus = this.#list.contains(document.activeElement);
    this.#list.replaceChildren();
    const table = append(this.#list, "table");
    const head = table.createTHead().insertRow();
    for (const [name, title] of [
      ["self", "Self"],
      ["total", "Total"],
      ["name", "Method"],
    ]) {
      const cell = append(head, "th", "", name === "name" ? "" : "number");
      const button = append(cell, "button", title, "plain");
      const descends = name === column ? sign > 0 : name !== "name";
      button.onclick = () =>
        this.#update({ sort: `${descends ? "-" : ""}${name}` });
      if (name !== column) continue;
      cell.ariaSort = sign > 0 ? "ascending" : "descending";
      if (hadFocus) button.focus();
    }
    this.#addRows(table, selected, labels, [self, total]);
  }

  /**
   * @param {Selected} selected
   * @param {string} method
   */
  showNeighbours(selected, method) {
    this.#method = method;
    for (const button of this.#list.querySelectorAll("td button")) {
      setPressed(button, button.textContent === method);
    }
    const panel = this.#neighbours;
    const hadFocus = panel.contains(document.activeElement);
    panel.replaceChildren();
    const label = method ? index.labels.indexOf(method) : -1;
    if (label < 0 || this.#totalsOf(selected).total[label] === 0) {
      const hint = method
        ? `Nothing selected has ${method}.`
        : "Choose a method to see its callers and callees.";
      append(panel, "p", hint, "small");
      return;
    }
    append(panel, "h2", method);
    const { callers, callees } = neighboursOf(selected.stacks, label);
    for (const [title, weights] of Object.entries({
      Callers: callers,
      Callees: callees,
    })) {
      const table = append(append(panel, "div"), "table");
      const head = table.createTHead().insertRow();
      const labels = labelsIn(weights).sort((a, b) => weights[b] - weights[a]);
      append(head, "th", "", "number");
      append(
        head,
        "th",
        labels.length > 0 ? title : `No ${title.toLowerCase()}`,
      );
      this.#addRows(table, selected, labels, [weights]);
    }
    if (hadFocus) panel.querySelector("button")?.focus();
  }

  /** @param {Selected} selected */
  #totalsOf(selected) {
    const totals = this.#totals.get(selected) ?? methodTotals(selected.stacks);
    this.#totals.set(selected, totals);
    return totals;
  }

  /**
   * @param {HTMLTableElement} table
   * @param {Selected} selected
   * @param {number[]} labels
   * @param {Float64Array[]} columns
   */
  #addRows(table, { stacks, subject }, labels, columns) {
    const body = table.createTBody();
    addPaged(labels, PAGE_SIZE, table.parentElement ?? table, (label) => {
      const row = body.insertRow();
      for (const weights of columns) {
        const share = percent(weights[label], stacks.total);
        const text = `${amount(weights[label], subject.unit)}, ${share}`;
        const cell = append(
          row,
          "td",
          weights[label] > 0 ? text : "",
          "number",
        );
        cell.style.setProperty(
          "--share",
          `${(100 * weights[label]) / stacks.total}%`,
        );
      }
      const method = index.labels[label];
      const button = append(row.insertCell(), "button", method, "plain");
      button.title = method;
      setPressed(button, method === this.#method);
      button.onclick = () => this.#update({ method });
    });
  }
}
