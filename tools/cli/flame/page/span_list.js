// A button for each span name, the heaviest first. A click chooses.
import { append, element, setPressed } from "../../web/dom.js";
import { percent } from "../../web/format.js";
import { index } from "./data.js";
import { addPaged } from "./paging.js";

/** @import { Update } from "./state.js" */

const PAGE_SIZE = 12;

/**
 * By span, 1 if it is chosen.
 * @param {string[]} names None chooses all.
 */
export function spansNamed(names) {
  const wanted = new Set(names);
  return Uint8Array.from(index.spans, (name) =>
    names.length === 0 || wanted.has(name) ? 1 : 0,
  );
}

/**
 * @param {string[]} names The chosen spans.
 * @param {Float64Array} weights By span, in the view, range and threads.
 * @param {Update} update
 */
export function showSpans(names, weights, update) {
  if (index.spans.length === 1) return;
  const list = element("spans");
  const focused = list.querySelector("button:focus");
  const total = weights.reduce((a, b) => a + b);
  const spans = [...weights.keys()]
    .filter((span) => weights[span] > 0 || names.includes(index.spans[span]))
    .sort((a, b) => weights[b] - weights[a]);
  // The first page reaches the last one that is chosen.
  const lastChosen = spans.findLastIndex((span) =>
    names.includes(index.spans[span]),
  );
  list.replaceChildren("Spans");
  addPaged(spans, Math.max(PAGE_SIZE, lastChosen + 1), list, (span) => {
    const name = index.spans[span];
    const isChosen = names.includes(name);
    const button = append(
      list,
      "button",
      `${percent(weights[span], total)} ${name || "(no span)"}`,
    );
    button.title = name;
    setPressed(button, isChosen);
    button.onclick = () =>
      update({
        spans: isChosen
          ? names.filter((each) => each !== name)
          : [...names, name],
      });
    if (focused?.getAttribute("title") === name) button.focus();
  });
}
