// Draws the profile that page.cc embeds. Names reach the page only through
// textContent and the canvas, so they are never markup.
(() => {
  'use strict';

  const ROW_HEIGHT = 18;
  const MATCH_COLOUR = '#f078e0';
  // Hue, saturation and lightness, by frame type.
  const COLOURS = new Map([
    ['Compiled', [115, 48, 68]],
    ['Inlined', [180, 50, 68]],
    ['Interpreted', [218, 85, 82]],
    ['Native method', [4, 85, 78]],
    ['Native code', [48, 86, 68]],
    ['Kernel', [26, 92, 66]],
    ['Class', [270, 65, 84]],
    ['Other', [215, 14, 82]],
  ]);

  const element = id => document.getElementById(id);
  const profile = JSON.parse(element('profile').textContent);
  const canvas = element('graph');
  const scroller = element('scroller');

  let view;     // One of profile.views.
  let rows;     // By depth, the view's nodes from left to right.
  let zoomed;   // The node that fills the width.
  let matches;  // By frame, whether the search finds it.

  function colourOf(type, shade = 0) {
    const [hue, saturation, lightness] = COLOURS.get(type);
    return `hsl(${hue} ${saturation}% ${lightness + shade}%)`;
  }

  // Shades tell neighbours apart.
  const frames = profile.frames.map(([name, type], index) => {
    return {name, type, colour: colourOf(type, index * 5 % 9 - 4)};
  });

  function percent(part, whole) {
    const share = 100 * part / whole;
    return share > 0 && share < 0.01 ? '<0.01%' : `${share.toFixed(2)}%`;
  }

  function size(bytes) {
    for (const [unit, bits] of [['TiB', 40], ['GiB', 30], ['MiB', 20],
                                ['KiB', 10]]) {
      const value = bytes / 2 ** bits;
      if (value >= 1) return `${value.toFixed(2)} ${unit}`;
    }
    return `${bytes} B`;
  }

  function amount(weight) {
    if (view.unit === 'bytes') return size(weight);
    if (view.unit === 'samples') {
      return `${weight.toLocaleString('en')} sample${weight === 1 ? '' : 's'}`;
    }
    for (const [unit, nanos] of [['s', 1e9], ['ms', 1e6], ['µs', 1e3]]) {
      if (weight >= nanos) return `${(weight / nanos).toFixed(2)} ${unit}`;
    }
    return `${weight} ns`;
  }

  function append(parent, tag, text = '') {
    const child = parent.appendChild(document.createElement(tag));
    child.textContent = text;
    return child;
  }

  // Calls `visit` for each node, parents first and then from left to right.
  function forEachNode(visit) {
    const {nodes} = view;
    for (let i = 0; i < nodes.length; i += 4) {
      visit(nodes[i], nodes[i + 1], nodes[i + 2], nodes[i + 3]);
    }
  }

  // The index of the first node in `row` that ends after `position`.
  function firstAfter(row, position) {
    let low = 0;
    for (let high = row.length; low < high;) {
      const middle = (low + high) >> 1;
      if (row[middle].left + row[middle].weight > position) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  }

  // Drops the package before it cuts the end off.
  function fitLabel(context, name, width) {
    const fits = text => context.measureText(text).width <= width;
    if (fits(name)) return name;
    const short = name.replace(/^([a-z]\w*[./])+(?=[A-Z])/, '');
    if (fits(short)) return short;
    let length =
        Math.floor(short.length * width / context.measureText(short).width);
    while (length > 0 && !fits(short.slice(0, length) + '…')) --length;
    return length > 1 ? short.slice(0, length) + '…' : '';
  }

  // Of the nodes within one pixel it draws only the first, so the cost follows
  // the window's size and not the profile's.
  function drawRow(context, depth, width) {
    const row = rows[depth];
    const scale = width / zoomed.weight;
    const y = depth * ROW_HEIGHT - scroller.scrollTop;
    context.globalAlpha = depth < zoomed.depth ? 0.5 : 1;
    for (let i = firstAfter(row, zoomed.left); i < row.length;) {
      const node = row[i];
      const start = (node.left - zoomed.left) * scale;
      if (node.left >= zoomed.left + zoomed.weight) break;
      const x = Math.max(0, Math.round(start));
      const end = Math.min(width, Math.round(start + node.weight * scale));
      const frame = frames[node.frame];
      context.fillStyle = matches[node.frame] ? MATCH_COLOUR : frame.colour;
      context.fillRect(x, y, end - x > 2 ? end - x - 1 : Math.max(1, end - x),
                       ROW_HEIGHT - 1);
      if (end - x > 28) {
        context.fillStyle = '#14191f';
        context.fillText(fitLabel(context, frame.name, end - x - 7), x + 3,
                         y + 13);
      }
      i = Math.max(i + 1, firstAfter(row, zoomed.left + (x + 1) / scale));
    }
  }

  // The canvas covers only the window: browsers refuse one as tall as a deep
  // stack.
  function draw() {
    const width = element('rows').clientWidth;
    const height = scroller.clientHeight;
    canvas.style.height = `${height}px`;
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    const context = canvas.getContext('2d');
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = '12px system-ui, sans-serif';
    const top = scroller.scrollTop;
    const end = Math.min(rows.length, (top + height) / ROW_HEIGHT);
    for (let depth = Math.floor(top / ROW_HEIGHT); depth < end; ++depth) {
      drawRow(context, depth, width);
    }
  }

  function zoom(node) {
    zoomed = node;
    const root = rows[0][0];
    element('reset').disabled = node === root;
    element('summary').textContent = node === root ?
        `${amount(root.weight)}. Click a frame to zoom.` :
        `${amount(node.weight)} (${percent(node.weight, root.weight)}) in ` +
            frames[node.frame].name;
    const depth = rows.findLastIndex(
        row => row[firstAfter(row, node.left)]?.left < node.left + node.weight);
    element('rows').style.height = `${(depth + 2) * ROW_HEIGHT}px`;
    draw();
  }

  // Throws SyntaxError for a bad regular expression.
  function matcherFor(query) {
    if (/^\/.+\/$/.test(query)) {
      const pattern = new RegExp(query.slice(1, -1));
      return name => pattern.test(name);
    }
    const text = query.toLowerCase();
    return name => name.toLowerCase().includes(text);
  }

  // Sets `matches`, and returns what to say about them.
  function search(query) {
    matches = [];
    if (!query) return '';
    try {
      const isMatch = matcherFor(query);
      matches = frames.map((frame, index) => index > 0 && isMatch(frame.name));
    } catch {
      return 'Not a valid regular expression';
    }
    let matched = 0;
    let countedTo = 0;  // A match under another counts once.
    forEachNode((depth, frame, left, weight) => {
      if (!matches[frame] || left < countedTo) return;
      matched += weight;
      countedTo = left + weight;
    });
    return `Matched ${percent(matched, rows[0][0].weight)} (${
               amount(matched)})` +
        (view.hidden ? ' in the frames shown' : '');
  }

  function applySearch() {
    element('matched').textContent = search(element('search').value);
  }

  function showView(index) {
    view = profile.views[index];
    rows = [];
    const types = new Set();
    forEachNode((depth, frame, left, weight) => {
      (rows[depth] ??= []).push({depth, frame, left, weight});
      if (depth > 0) types.add(frames[frame].type);
    });
    [...element('views').children].forEach(
        (button, i) => button.setAttribute('aria-pressed', i === index));
    element('legend').replaceChildren();
    for (const type of [...COLOURS.keys()].filter(each => types.has(each))) {
      const entry = append(element('legend'), 'span');
      append(entry, 'i').style.background = colourOf(type);
      entry.append(type);
    }
    element('hidden').textContent =
        [view.notes && `Note: ${view.notes}`, view.hidden]
            .filter(Boolean)
            .join('. ');
    scroller.scrollTop = 0;
    applySearch();
    zoom(rows[0][0]);
  }

  function nodeAt(event) {
    const box = canvas.getBoundingClientRect();
    const y = event.clientY - box.top + scroller.scrollTop;
    const row = rows[Math.floor(y / ROW_HEIGHT)] ?? [];
    const position =
        zoomed.left + (event.clientX - box.left) / box.width * zoomed.weight;
    const node = row[firstAfter(row, position)];
    return node?.left <= position ? node : undefined;
  }

  function showTooltip(event) {
    const node = nodeAt(event);
    const tooltip = element('tooltip');
    tooltip.hidden = !node;
    canvas.style.cursor = node ? 'pointer' : '';
    if (!node) return;
    const frame = frames[node.frame];
    element('tooltip-name').textContent = frame.name;
    element('tooltip-amount').textContent = `${amount(node.weight)}, ` +
        percent(node.weight, rows[0][0].weight) +
        (node.depth > 0 ? `, ${frame.type}` : '');
    const x =
        Math.min(event.clientX + 12, innerWidth - tooltip.offsetWidth - 4);
    const below = event.clientY + 18;
    const y = below + tooltip.offsetHeight < innerHeight ?
        below :
        event.clientY - tooltip.offsetHeight - 8;
    tooltip.style.left = `${Math.max(0, x)}px`;
    tooltip.style.top = `${Math.max(0, y)}px`;
  }

  const hideTooltip = () => element('tooltip').hidden = true;

  document.title = element('title').textContent = profile.title;
  profile.views.forEach((each, index) => {
    append(element('views'), 'button', each.name).onclick = () =>
        showView(index);
  });
  canvas.onmousemove = showTooltip;
  canvas.onmouseleave = hideTooltip;
  canvas.onclick = event => {
    const node = nodeAt(event);
    if (node) zoom(node);
    showTooltip(event);
  };
  element('reset').onclick = () => zoom(rows[0][0]);
  element('search').oninput = () => {
    applySearch();
    draw();
  };
  scroller.onscroll = () => {
    hideTooltip();
    draw();
  };
  document.onkeydown = event => {
    if (event.target === element('search')) return;
    if (event.key === 'Escape') zoom(rows[0][0]);
    if (event.key === '/' ||
        (event.key === 'f' && (event.ctrlKey || event.metaKey))) {
      event.preventDefault();
      element('search').select();
    }
  };
  showView(0);
  new ResizeObserver(draw).observe(scroller);
})();
