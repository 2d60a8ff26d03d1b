// The page's buttons, its search box and the keys that work everywhere.
import { append, element, setPressed } from "../../web/dom.js";
import { amount } from "../../web/format.js";
import { isDark, onThemeChange } from "../../web/theme.js";
import { index } from "./data.js";

/** @import { State, Update } from "./state.js" */

/** @type {State["mode"][]} */
const MODES = ["graph", "reversed", "methods"];

/** The id of the button that each key presses. */
const KEYS = new Map([
  ["g", "mode-graph"],
  ["r", "mode-reversed"],
  ["m", "mode-methods"],
  ["t", "by-thread"],
  ["l", "fold-lanes"],
  ["d", "theme"],
  ["?", "show-help"],
]);

export class Controls {
  #update;
  #state;
  #search = /** @type {HTMLInputElement} */ (element("search"));
  #help = /** @type {HTMLDialogElement} */ (element("help"));
  #views;

  /**
   * @param {State} state
   * @param {Update} update
   */
  constructor(state, update) {
    this.#state = state;
    this.#update = update;
    document.title = index.title;
    element("title").textContent = index.title;
    this.#views = index.graphs.map(({ name, total, subject }) => {
      const button = append(element("views"), "button", name);
      button.title = amount(total, index.subjects[subject].unit);
      button.onclick = () => update({ view: name, zoom: "" });
      return button;
    });
    for (const mode of MODES) {
      element(`mode-${mode}`).onclick = () => {
        if (mode !== this.#state.mode) update({ mode, zoom: "" });
      };
    }
    element("by-thread").onclick = () =>
      update({ byThread: !this.#state.byThread, zoom: "" });
    element("fold-lanes").onclick = () =>
      update({ folded: !this.#state.folded }, "replace");
    element("reset").onclick = () => update({ zoom: "" });
    element("clear-range").onclick = () => update({ range: null });
    element("theme").onclick = () =>
      update({ theme: isDark() ? "light" : "dark" }, "replace");
    element("show-help").onclick = () => this.#help.showModal();
    this.#search.oninput = () =>
      update({ search: this.#search.value }, "replace");
    document.onkeydown = (event) => this.#press(event);
    onThemeChange(() => this.show(this.#state));
  }

  /** @param {State} state */
  show(state) {
    this.#state = state;
    for (const button of this.#views)
      setPressed(button, button.textContent === state.view);
    for (const mode of MODES)
      setPressed(element(`mode-${mode}`), mode === state.mode);
    setPressed(element("by-thread"), state.byThread);
    element("theme").textContent = isDark() ? "Light" : "Dark";
    element("reset").toggleAttribute("disabled", !state.zoom);
    const isTable = state.mode === "methods";
    for (const id of ["graph", "legend", "by-thread", "reset"])
      element(id).hidden = isTable;
    element("table").hidden = !isTable;
    if (this.#search.value !== state.search) this.#search.value = state.search;
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (event.defaultPrevented || this.#help.open || event.altKey) return;
    const key = event.key.toLowerCase();
    if (event.target instanceof HTMLInputElement) {
      // The first Escape clears the text.
      if (key === "enter" || (key === "escape" && !event.target.value))
        this.#focusMain();
      return;
    }
    const isCommand = event.ctrlKey || event.metaKey;
    const button = KEYS.get(key);
    if (key === (isCommand ? "f" : "/")) {
      this.#search.select();
    } else if (isCommand) {
      return;
    } else if (key === "escape") {
      this.#undo();
    } else if (/^[1-9]$/.test(key)) {
      this.#views[Number(key) - 1]?.click();
    } else if (button) {
      element(button).click();
      if (button.startsWith("mode-")) this.#focusMain();
    } else {
      return;
    }
    event.preventDefault();
  }

  #focusMain() {
    const row = element("methods")
      .querySelector("tbody")
      ?.querySelector("button");
    (this.#state.mode === "methods" ? row : element("graph"))?.focus();
  }

  #undo() {
    const { zoom, range } = this.#state;
    this.#update(
      zoom
        ? { zoom: "" }
        : range
          ? { range: null }
          : { threads: [], spans: [] },
    );
  }
}
