// A row for each pool, which unfolds to its threads. A click on a name chooses.
import { append, element, setPressed } from "../../web/dom.js";
import { counted, percent } from "../../web/format.js";
import { matcherFor } from "../../web/search.js";
import { onThemeChange, themeColour } from "../../web/theme.js";
import { index, STATES } from "./data.js";
import { busyness, Lane } from "./lane.js";
import { addPaged } from "./paging.js";

/** @import { Pool } from "./data.js" */
/** @import { Update } from "./state.js" */

const PAGE_SIZE = 25;

/**
 * By thread, 1 if it is chosen.
 * @param {string[]} names Of pools and threads. None chooses all.
 */
export function threadsNamed(names) {
  const chosen = new Uint8Array(index.threads.length).fill(
    names.length > 0 ? 0 : 1,
  );
  const wanted = new Set(names);
  for (const pool of index.pools) {
    for (const thread of pool.threads) {
      if (wanted.has(pool.name) || wanted.has(index.threads[thread]))
        chosen[thread] = 1;
    }
  }
  return chosen;
}

/**
 * The inverse of threadsNamed().
 * @param {Uint8Array} chosen
 */
function namesOf(chosen) {
  return index.pools.flatMap(({ name, threads }) => {
    const members = threads.filter((thread) => chosen[thread]);
    return members.length === threads.length
      ? [name]
      : members.map((thread) => index.threads[thread]);
  });
}

/**
 * @param {Pool[]} groups
 * @returns {Pool[]}
 */
function busiestFirst(groups) {
  return groups
    .map((group) => ({ group, key: busyness(group.threads) }))
    .sort((a, b) => b.key - a.key)
    .map(({ group }) => group);
}

export class ThreadList {
  #update;
  #list = element("lanes");
  #pools = busiestFirst(index.pools);
  /** @type {{threads: number[], button: HTMLElement, share: HTMLElement, lane: Lane}[]} */
  #rows = [];
  /** @type {Uint8Array} All zeros if no choice was made. */
  #chosen = new Uint8Array(index.threads.length);
  /** @type {Float64Array} */
  #weights = new Float64Array(index.threads.length);
  /** @type {WeakSet<Lane>} */
  #drawn = new WeakSet();
  #width = 0;

  /** @param {Update} update */
  constructor(update) {
    this.#update = update;
    for (const state of STATES) {
      const entry = append(element("lane-legend"), "span");
      append(entry, "i", "", "swatch").style.background = `var(--${state})`;
      entry.append(state[0].toUpperCase() + state.slice(1));
    }
    element("all-threads").onclick = () => update({ threads: [] });
    const find = /** @type {HTMLInputElement} */ (element("find-thread"));
    find.oninput = () => {
      update({ folded: false }, "replace");
      this.#fill(find.value);
    };
    this.#list.addEventListener("click", () => this.#refresh()); // For new rows.
    new ResizeObserver(() => this.#drawLanes()).observe(this.#list);
    onThemeChange(() => {
      this.#drawn = new WeakSet();
      this.#drawLanes();
    });
    this.#fill("");
  }

  /**
   * @param {string[]} names The chosen pools and threads.
   * @param {Float64Array} weights By thread, in the view and range.
   * @param {boolean} folded
   */
  show(names, weights, folded) {
    this.#chosen =
      names.length > 0 ? threadsNamed(names) : new Uint8Array(weights.length);
    this.#weights = weights;
    this.#list.hidden = folded;
    const all = counted(
      index.pools.reduce((sum, pool) => sum + pool.threads.length, 0),
      "thread",
    );
    const some =
      names.length > 0 ? `${this.#chosen.reduce((a, b) => a + b, 0)} of ` : "";
    element("fold-lanes").textContent = `${folded ? "▸" : "▾"} ${some}${all}`;
    element("fold-lanes").ariaExpanded = String(!folded);
    element("all-threads").hidden = names.length === 0;
    this.#refresh();
  }

  /** @param {string} query */
  #fill(query) {
    const matches = matcherFor(query) ?? (() => false);
    const groups = this.#pools.flatMap((pool) =>
      matches(pool.name)
        ? [pool]
        : this.#membersOf(pool).filter(({ name }) => matches(name)),
    );
    this.#list.replaceChildren();
    addPaged(groups, PAGE_SIZE, this.#list, (group) =>
      this.#addRow(this.#list, group),
    );
    this.#refresh();
  }

  /** @param {Pool} pool */
  #membersOf(pool) {
    return busiestFirst(
      pool.threads.map((thread) => ({
        name: index.threads[thread],
        threads: [thread],
      })),
    );
  }

  /**
   * @param {HTMLElement} parent
   * @param {Pool} group
   */
  #addRow(parent, group) {
    const { name, threads } = group;
    const row = append(
      parent,
      "div",
      "",
      parent === this.#list ? "lane" : "lane member",
    );
    const cell = append(row, "div", "", "lane-name");
    if (threads.length > 1) {
      this.#addFold(
        append(cell, "button", "", "plain fold"),
        append(parent, "div"),
        group,
      );
    } else {
      append(cell, "span", "", "fold");
    }
    const text = threads.length > 1 ? `${name} (${threads.length})` : name;
    const button = append(cell, "button", "", "plain name");
    append(button, "bdi", text);
    button.title = text;
    button.onclick = () => {
      const chosen = this.#chosen.slice();
      const value = threads.every((thread) => chosen[thread]) ? 0 : 1;
      for (const thread of threads) chosen[thread] = value;
      this.#update({ threads: namesOf(chosen) });
    };
    const share = append(cell, "span", "", "share");
    share.title = "Its share of this view, in the range";
    this.#rows.push({
      threads,
      button,
      share,
      lane: new Lane(row, text, threads),
    });
  }

  /**
   * @param {HTMLElement} button
   * @param {HTMLElement} members
   * @param {Pool} pool
   */
  #addFold(button, members, pool) {
    /** @param {boolean} open */
    const setOpen = (open) => {
      button.textContent = open ? "▾" : "▸";
      button.ariaExpanded = String(open);
      members.replaceChildren();
      if (!open) return;
      addPaged(this.#membersOf(pool), PAGE_SIZE, members, (member) =>
        this.#addRow(members, member),
      );
    };
    button.ariaLabel = `The threads of ${pool.name}`;
    button.onclick = () => setOpen(button.ariaExpanded !== "true");
    setOpen(false);
  }

  #refresh() {
    this.#rows = this.#rows.filter(({ button }) => button.isConnected);
    this.#list.classList.toggle(
      "expanded",
      this.#list.querySelector(".member") !== null,
    );
    const total = this.#weights.reduce((a, b) => a + b, 0);
    for (const { threads, button, share } of this.#rows) {
      const chosen = threads.filter((thread) => this.#chosen[thread]).length;
      setPressed(button, chosen === threads.length);
      if (chosen > 0 && chosen < threads.length) button.ariaPressed = "mixed";
      const weight = threads.reduce(
        (sum, thread) => sum + this.#weights[thread],
        0,
      );
      share.textContent = weight > 0 ? percent(weight, total) : "";
    }
    this.#drawLanes();
  }

  #drawLanes() {
    const width = this.#rows[0]?.lane.width() ?? 0;
    if (width === 0) return;
    if (width !== this.#width) this.#drawn = new WeakSet();
    this.#width = width;
    const colours = STATES.map(themeColour);
    for (const { lane } of this.#rows) {
      if (!this.#drawn.has(lane)) lane.draw(width, colours);
      this.#drawn.add(lane);
    }
  }
}
