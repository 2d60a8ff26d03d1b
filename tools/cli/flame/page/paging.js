import { append } from "../../web/dom.js";

/**
 * Adds the first items, and a button for as many again, so that a list of any
 * length costs little.
 * @template Item
 * @param {Item[]} items
 * @param {number} pageSize
 * @param {HTMLElement} buttonParent
 * @param {(item: Item) => void} add
 */
export function addPaged(items, pageSize, buttonParent, add) {
  let shown = 0;
  const more = append(buttonParent, "button", "", "more");
  const addPage = () => {
    for (const item of items.slice(shown, shown + pageSize)) add(item);
    shown += pageSize;
    more.textContent = `${items.length - shown} more`;
    if (shown >= items.length) {
      more.remove();
    } else {
      buttonParent.append(more);
    }
  };
  more.onclick = () => {
    addPage();
    more.focus({ preventScroll: true });
  };
  addPage();
}
