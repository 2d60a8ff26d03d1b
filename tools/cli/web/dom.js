// Elements and embedded data. Names reach a page only through textContent and
// the canvas, so they are never markup.

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
export function element(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`The page has no element "${id}"`);
  return found;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Element} parent
 * @param {Tag} tag
 */
export function append(parent, tag, text = "", className = "") {
  const child = parent.appendChild(document.createElement(tag));
  child.textContent = text;
  if (className) child.className = className;
  return child;
}

/**
 * @param {Element} button
 * @param {boolean} pressed
 */
export function setPressed(button, pressed) {
  button.setAttribute("aria-pressed", String(pressed));
}

/**
 * Clears a canvas, and returns a context that draws in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
export function startDrawing(canvas, width, height) {
  canvas.style.height = `${height}px`;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const context = canvas.getContext("2d");
  if (!context) throw new Error("The browser gives no canvas");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "12px system-ui, sans-serif";
  return context;
}

/**
 * What followed PageWriter::StartJson(id).
 * @param {string} id
 * @returns {unknown}
 */
export function readJson(id) {
  return JSON.parse(element(id).textContent ?? "");
}

/** @param {string} base64 */
function decodeBase64(base64) {
  const modern = /** @type {{fromBase64?: (text: string) => Uint8Array}} */ (
    /** @type {unknown} */ (Uint8Array)
  );
  if (modern.fromBase64) return modern.fromBase64(base64);
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; ++i) bytes[i] = text.charCodeAt(i);
  return bytes;
}

/** Reads LEB128 numbers in order. */
export class NumberReader {
  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
    this.position = 0;
  }

  atEnd() {
    return this.position >= this.bytes.length;
  }

  next() {
    let byte = this.bytes[this.position++];
    let number = byte & 0x7f;
    for (let scale = 0x80; byte >= 0x80; scale *= 0x80) {
      byte = this.bytes[this.position++];
      number += (byte & 0x7f) * scale;
    }
    return number;
  }
}

/**
 * What followed PageWriter::StartNumbers(id).
 * @param {string} id
 */
export function readNumbers(id) {
  return new NumberReader(decodeBase64(element(id).textContent ?? ""));
}
