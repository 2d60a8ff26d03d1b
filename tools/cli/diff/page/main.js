// Joins the table and the graph, and keeps their state in the URL.
import { append, element, setPressed } from "../../web/dom.js";
import { FlameCanvas } from "../../web/flame_canvas.js";
import { matcherFor } from "../../web/search.js";
import { isDark, onThemeChange, setTheme } from "../../web/theme.js";
import { weigh } from "./data.js";
import { markRow, showTable } from "./table.js";

/** @import { Frame, Width } from "./data.js" */

/** @type {[Width, string][]} */
const WIDTHS = [
  ["both", "Both"],
  ["before", "Before"],
  ["after", "After"],
];

let state = new URLSearchParams(location.hash.slice(1));
/** @type {((name: string) => boolean) | null} */
let matches = null;

/**
 * Red for growth and blue for shrinking, which most colour-blind people can
 * tell apart.
 * @param {number} change From -1, for what vanished, to 1, for what is new.
 */
function colourOf(change) {
  const strength = Math.sqrt(Math.min(1, Math.abs(change)));
  const hue = change > 0 ? 5 : 215;
  const lightness = isDark() ? 24 + 18 * strength : 88 - 22 * strength;
  return `hsl(${hue} ${(isDark() ? 70 : 95) * strength}% ${lightness}%)`;
}

/** @param {number} value */
function signed(value) {
  return `${value < 0 ? "" : "+"}${value.toFixed(2)}%`;
}

/** @param {Frame} frame */
function fill({ name, before, after, certain }) {
  if (matches?.(name)) return isDark() ? "#a8289a" : "#f078e0";
  const change = state.has("noise") ? after - before : certain;
  return colourOf(change / (before + after));
}

/** @param {Frame} frame */
function describe({ name, before, after, certain }) {
  const fate =
    before === 0
      ? "only in AFTER"
      : after === 0
        ? "only in BEFORE"
        : `${(after / before).toFixed(2)} times as much`;
  return [
    name,
    `${before.toFixed(2)}% → ${after.toFixed(2)}% of BEFORE's total: ${fate}`,
    certain === 0
      ? `${signed(after - before)}, which may be noise`
      : `${signed(after - before)}; ${signed(certain)} is in changes larger than noise`,
  ];
}

/** @type {FlameCanvas<Frame>} */
const graph = new FlameCanvas(element("graph"), {
  colour: fill,
  tooltip: describe,
  onZoom: (_, path) => update({ zoom: path }),
});
const search = /** @type {HTMLInputElement} */ (element("search"));
const widthButtons = WIDTHS.map(([width, label]) => {
  const button = append(element("widths"), "button", label);
  button.onclick = () => update({ width: width === "both" ? "" : width });
  return button;
});

function showKey() {
  const key = element("key");
  key.replaceChildren();
  const labels = ["vanished", "shrank", "no change", "grew", "new"];
  for (const [index, change] of [-1, -0.25, 0, 0.25, 1].entries()) {
    append(key, "span", "", "swatch").style.background = colourOf(change);
    key.append(labels[index]);
  }
  setPressed(element("theme"), isDark());
}

function render() {
  const [width] =
    WIDTHS.find(([each]) => each === state.get("width")) ?? WIDTHS[0];
  const row = Number(state.get("row"));
  const theme = state.get("theme");
  const query = state.get("search") ?? "";
  setTheme(theme === "dark" || theme === "light" ? theme : "");
  search.value = query;
  matches = query.trim() ? matcherFor(query) : null;
  for (const [index, button] of widthButtons.entries()) {
    setPressed(button, WIDTHS[index][0] === width);
  }
  setPressed(element("noise"), state.has("noise"));
  markRow(row);
  graph.show(
    { root: weigh(width, row), children: (frame) => frame.children },
    state.get("zoom") ?? "",
  );
}

/** @param {Record<string, string>} changes An empty value removes its key. */
function update(changes) {
  for (const [key, value] of Object.entries(changes)) {
    if (value) {
      state.set(key, value);
    } else {
      state.delete(key);
    }
  }
  history.replaceState(null, "", `#${state}`);
  // The graph has zoomed by itself, and would lose the keyboard's place.
  if (Object.keys(changes).join() !== "zoom") render();
}

showTable((row) =>
  update({ row: state.get("row") === `${row}` ? "" : `${row}`, zoom: "" }),
);
element("noise").onclick = () =>
  update({ noise: state.has("noise") ? "" : "1" });
element("reset").onclick = () => update({ row: "", zoom: "" });
element("theme").onclick = () => update({ theme: isDark() ? "light" : "dark" });
search.oninput = () => update({ search: search.value });
addEventListener("hashchange", () => {
  state = new URLSearchParams(location.hash.slice(1));
  render();
});
onThemeChange(showKey);
showKey();
render();
