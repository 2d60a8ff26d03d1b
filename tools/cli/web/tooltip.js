// The page's one tooltip.
import { append } from "./dom.js";

const tooltip = append(document.body, "div");
tooltip.id = "tooltip";
tooltip.role = "status";
tooltip.hidden = true;

/**
 * @param {string[]} lines The first is the heading.
 * @param {number} x In the window.
 * @param {number} y
 */
export function showTooltip(lines, x, y) {
  tooltip.replaceChildren();
  for (const line of lines) append(tooltip, "div", line);
  tooltip.hidden = false;
  const { offsetWidth, offsetHeight } = tooltip;
  const left = Math.min(x + 12, innerWidth - offsetWidth - 4);
  const fitsBelow = y + 18 + offsetHeight < innerHeight;
  const top = fitsBelow ? y + 18 : y - offsetHeight - 8;
  tooltip.style.left = `${Math.max(0, left)}px`;
  tooltip.style.top = `${Math.max(0, top)}px`;
}

export function hideTooltip() {
  tooltip.hidden = true;
}
