// Uses the page as a user would. browser.cc appends this script to it, and the
// report replaces the page's body. page_test.cc makes the recordings.

const ROW_HEIGHT = 18;
/** @type {string[]} */
const report = [];
let checks = 0;

/** @param {string} selector */
function get(selector) {
  const found = document.querySelector(selector);
  if (!(found instanceof HTMLElement)) throw new Error(`no ${selector}`);
  return found;
}

/** @param {string} selector */
function texts(selector) {
  return [...document.querySelectorAll(selector)]
    .map((each) => each.textContent)
    .join("|");
}

/**
 * @param {unknown} actual
 * @param {string | RegExp} wanted A string must be its start.
 */
function check(actual, wanted) {
  const text = String(actual);
  ++checks;
  if (typeof wanted === "string" ? text.startsWith(wanted) : wanted.test(text))
    return;
  report.push(`check ${checks}: wanted ${wanted}, got ${text}`);
}

/** @param {string | RegExp} wanted */
function checkSummary(wanted) {
  check(texts("#summary"), wanted);
}

/**
 * @param {string} text Part of its text.
 * @param {string} selector
 */
function clickButton(text, selector = "button") {
  const button = [...document.querySelectorAll(selector)].find((each) =>
    each.textContent?.includes(text),
  );
  if (!(button instanceof HTMLElement)) throw new Error(`no button ${text}`);
  button.click();
}

/**
 * @param {string} selector
 * @param {string} type
 * @param {number} x A fraction of the element's width.
 * @param {number} y In pixels.
 */
function point(selector, type, x, y = 5) {
  const { left, top, width } = get(selector).getBoundingClientRect();
  const where = { clientX: left + x * width, clientY: top + y, bubbles: true };
  get(selector).dispatchEvent(new PointerEvent(type, where));
}

/**
 * @param {number} x
 * @param {number} row
 */
function clickFrame(x, row) {
  point("#graph canvas", "click", x, (row + 0.5) * ROW_HEIGHT);
}

/**
 * @param {number} x
 * @param {number} row
 */
function frameAt(x, row) {
  point("#graph canvas", "mousemove", x, (row + 0.5) * ROW_HEIGHT);
  return get("#tooltip").hidden ? "nothing" : texts("#tooltip div");
}

/**
 * @param {string} selector
 * @param {number} x
 * @param {number} y
 */
function pixelAt(selector, x, y) {
  const canvas = /** @type {HTMLCanvasElement} */ (get(selector));
  return canvas.getContext("2d")?.getImageData(x * canvas.width, y, 1, 1).data;
}

/**
 * @param {number} from
 * @param {number} to
 */
function drag(from, to, selector = "#timeline") {
  point(selector, "pointerdown", from);
  point(selector, "pointermove", to);
  point(selector, "pointerup", to);
}

/** @param {string[]} keys */
function press(...keys) {
  for (const key of keys) {
    const event = {
      key: key.replace("Shift+", ""),
      shiftKey: key.startsWith("Shift+"),
      bubbles: true,
      cancelable: true,
    };
    document.activeElement?.dispatchEvent(new KeyboardEvent("keydown", event));
  }
}

/** @param {string} text */
function type(text, selector = "#search") {
  /** @type {HTMLInputElement} */ (get(selector)).value = text;
  get(selector).dispatchEvent(new Event("input"));
}

/** @param {string} fragment */
function visit(fragment) {
  location.hash = fragment;
  dispatchEvent(new HashChangeEvent("hashchange"));
}

function graphAndSearch() {
  check(texts("#views button"), /^CPU\|Lock$/);
  checkSummary("400 samples.");
  check(frameAt(0.5, 1), "App.main|400 samples, 100.00%, Interpreted");
  check(frameAt(0.1, 2), "App.parse|200 samples, 50.00%");
  check(frameAt(0.9, 5), "nothing");
  clickFrame(0.6, 2);
  checkSummary("200 samples (50.00%) in App.render");
  press("Escape");
  type(" COPY ");
  check(texts("#matched"), "Matched 62.50% (250 samples)");
  check(pixelAt("#graph canvas", 0.1, 3.5 * ROW_HEIGHT), "240,120,224");
  type("/pars.$/");
  check(texts("#matched"), "Matched 50.00%");
  type("/(/");
  check(texts("#matched"), "Not a valid");
  type("");
  clickButton("Reversed");
  check(frameAt(0.1, 1), "App.copy|250 samples");
  check(frameAt(0.1, 2), "App.parse|200 samples");
  check(frameAt(0.55, 2), "App.render|50 samples");
  check(frameAt(0.45, 3), "App.parse|100 samples");
  clickButton("By thread");
  check(frameAt(0.1, 1), "[main tid=3]|150 samples");
  check(frameAt(0.9, 1), "[worker-2 tid=2]|100 samples");
  check(frameAt(0.9, 2), "App.copy|100 samples");
  visit("view=lock");
  check(frameAt(0.5, 3), "app.Cache|2.00 s, 100.00%, Class");
}

function selection() {
  check(texts("#pause-summary"), "2 GC pauses, the longest 200.00 ms");
  check(pixelAt("#timeline canvas", 0.41, 1), "214,51,108");
  check(pixelAt("#timeline canvas", 0.15, 50)?.[3], "255");
  check(pixelAt("#timeline canvas", 0.35, 50)?.[3], "0");
  drag(0.45, 0.75);
  checkSummary("150 samples of 400");
  check(texts("#range"), /^4\.\d+ s to 7\.\d+ s/);
  check(texts("#pause-summary"), "No GC pauses");
  check(frameAt(0.1, 2), "App.parse|100 samples");
  clickButton("worker-* (2)");
  clickButton("GET /b");
  checkSummary("100 samples of 400");
  clickFrame(0.5, 3);
  const saved = location.hash;
  check(saved, /^#from=4.*&thread=worker-\*&span=GET\+%2Fb&zoom=/);
  press("Escape", "Escape", "Escape");
  checkSummary("400 samples.");
  check(location.hash, /^$/);
  visit(saved);
  checkSummary("100 samples (100.00%) in App.parse");
  visit("from=x&to=&view=nope&thread=nope&zoom=%&sort=1&mode=2");
  check(frameAt(0.5, 0), "all|400 samples");
  visit("");
  get("#lanes button.fold").click();
  clickButton("[worker-1 tid=1]");
  checkSummary("150 samples of 400");
  clickButton("main", "#lanes button");
  checkSummary("300 samples of 400");
  drag(0.35, 0.38, "#lanes .track");
  checkSummary("Nothing in");
  type("MAIN", "#find-thread");
  check(texts("#lanes .name"), /^main$/);
  // A wait counts for the part of it that is in the range.
  visit("view=Lock&from=0&to=3");
  checkSummary(/^(9\d\d\.\d\d ms|1\.0\d s) of 2.00 s/);
  check(get("#lanes .track").ariaLabel, "running 1.50 s");
}

function table() {
  press("m");
  check(
    texts("#methods td"),
    "250 samples, 62.50%|250 samples, 62.50%|App.copy|150 samples, 37.50%|200 samples, 50.00%|App.render|",
  );
  clickButton("Total");
  check(texts("#methods td button"), "App.main|App.copy|App.parse|App.render");
  clickButton("Method", "#methods button");
  clickButton("Method", "#methods button");
  check(texts("#methods td button"), "App.render|App.parse|App.main|App.copy");
  clickButton("App.parse");
  check(
    texts("#neighbours td"),
    "200 samples, 50.00%|App.main|100 samples, 25.00%|App.parse|200 samples, 50.00%|App.copy|100 samples, 25.00%|App.parse",
  );
  clickButton("App.copy", "#neighbours button");
  check(texts("#neighbours th"), "|Callers||No callees");
  type("ren");
  check(texts("#methods td button"), /^App.render$/);
  visit("");
}

function keyboard() {
  get("#graph").focus();
  press("ArrowDown", "ArrowDown", "ArrowRight");
  check(texts("#tooltip div"), "App.render|200");
  press("Enter");
  checkSummary("200 samples (50.00%) in App.render");
  press("2");
  checkSummary("2.00 s.");
  press("1");
  get("#timeline").focus();
  press("ArrowRight", ...Array(12).fill("Shift+ArrowRight"));
  checkSummary("100 samples of 400");
  press("Escape");
  checkSummary("400 samples.");
  const light = String(pixelAt("#graph canvas", 0.5, 25));
  press("d");
  check(getComputedStyle(document.body).backgroundColor, "rgb(20, 24, 29)");
  check(String(pixelAt("#graph canvas", 0.5, 25)) === light, "false");
  press("/");
  check(document.activeElement?.id, "search");
}

function oddNames() {
  check(document.title, "<b>&amp;{{script}}");
  check(frameAt(0.5, 2), "App.</" + "script><img src=x onerror=alert(1)>");
  check(texts("#lanes .name"), "<img src=x>");
  check(texts("#spans button"), "100.00% <img src=y>");
  type("ONERROR");
  check(texts("#matched"), "Matched 99.00%");
  press("m");
  clickButton("onerror");
  check(document.querySelectorAll("img, b").length, "0");
  visit("");
  get("#graph").focus();
  clickFrame(0.995, 2);
  check(get("#graph > div").style.height, `${4098 * ROW_HEIGHT}px`);
  press("End");
  check(texts("#tooltip div"), "App.bottom|1 sample");
  press("Enter");
  const saved = location.hash;
  press("r");
  visit(saved);
  checkSummary("1 sample (1.00%) in App.bottom");
  check(get("#graph").scrollTop > 70000, "true");
  press("r");
  check(frameAt(0.995, 1), "App.bottom");
}

function processes() {
  check(get("#mode-reversed").ariaPressed, "true");
  check(texts("#views button"), /^CPU\|Wall clock\|Running\|Waiting$/);
  checkSummary("1.50 s.");
  press("1");
  checkSummary("30 samples.");
  press("g");
  check(frameAt(0.1, 1), "[cc]|10 samples");
  check(frameAt(0.9, 1), "[ld]|20 samples");
  clickButton("Waiting");
  checkSummary("1.00 s.");
  check(frameAt(0.5, 2), "App.read");
  clickButton("Running");
  checkSummary("500.00 ms.");
}

// Asking for a pixel waits for the drawing.
function benchmark() {
  /**
   * @param {string} what
   * @param {() => void} action
   */
  const time = (what, action, start = performance.now()) => {
    action();
    document.body.getBoundingClientRect();
    pixelAt("#graph canvas", 0.5, 25);
    report.push(`${Math.round(performance.now() - start)} ms: ${what}`);
  };
  time("open", () => {}, 0);
  time("zoom", () => clickFrame(0.5, 20));
  time("reset the zoom", () => press("Escape"));
  time("choose a range", () => drag(0.2, 0.8));
  time("clear the range", () => press("Escape"));
  time("choose a pool", () => get("#lanes .name").click());
  time("choose a span", () => get("#spans button").click());
  time("choose all", () => press("Escape"));
  time("reverse", () => press("r"));
  time("zoom, reversed", () => clickFrame(0.5, 1));
  time("table", () => press("m"));
  time("callers and callees", () => get("#methods td button").click());
  time("graph", () => press("g"));
  time("search", () => type("m12"));
  time("by thread", () => press("t"));
  visit("");
  get("#graph").focus();
  clickFrame(0.9995, 1);
  time("to the end of the deep stack", () => press("End"));
  time(`zoom to ${texts("#tooltip div")}`, () => press("Enter"));
}

/** @type {Record<string, (() => void)[]>} */
const scenarios = {
  server: [graphAndSearch, selection, table, keyboard],
  odd: [oddNames],
  processes: [processes],
  benchmark: [benchmark],
};

addEventListener("error", ({ message }) => report.push(message));
for (const step of scenarios[document.currentScript?.dataset.scenario ?? ""]) {
  try {
    step();
    visit("");
  } catch (error) {
    report.push(`${step.name}: ${error}`);
  }
}
const body = document.createElement("body");
body.textContent =
  report.length > 0 ? report.join("\n") : `${checks} checks passed`;
document.body = body;
