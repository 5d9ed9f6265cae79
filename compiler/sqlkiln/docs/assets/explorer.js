// The whole graph, with pan, zoom, search and focus. Layers, order and lanes were worked out when the site was generated.
"use strict";

(async () => {
  const { element, shape, counted } = sqlkiln;
  const explorer = document.querySelector(".sk-explorer");
  if (!explorer) return;
  const [ROW, LANE, WIDEST_GAP] = [40, 12, 240];
  // Names take two lines where that lets a wide graph be drawn larger.
  const ROOMY = { widthOf: (node) => node.width, gap: 48, box: 28, stretch: 1 };
  const TIGHT = { widthOf: (node) => node.tightWidth, gap: 28, box: 38, stretch: 1.2 };
  const MOST_STRETCH = 2.2;
  const READABLE = 0.85; // the least scale at which it opens
  const DRAWN_WHOLE = 200;
  const LEGIBLE = 0.3; // the scale below which names are not drawn
  const [svg, status, field, list, steps, showAll] = ["svg", ".sk-status", "input", ".sk-results", "select", "[data-do=all]"].map(
    (selector) => explorer.querySelector(selector),
  );

  const [pages, rows] = await Promise.all([sqlkiln.pages(), sqlkiln.table("graph")]);
  const nodes = new Map(
    rows.map(([path, lines, width, tightWidth, layer, heights]) => [
      path,
      { ...pages.get(path), lines, width, tightWidth, layer, heights, children: [] },
    ]),
  );
  for (const row of rows) {
    const node = nodes.get(row[0]);
    node.parents = row.at(-1).map((path) => nodes.get(path));
    for (const parent of node.parents) parent.children.push(node);
  }
  const focusLink = (node) => `#focus=${node.path}`;

  // What is drawn, and where

  function relatives(start, direction, most) {
    const distances = new Map([[start, 0]]);
    for (const [node, distance] of distances) {
      for (const next of distance < most ? node[direction] : []) if (!distances.has(next)) distances.set(next, distance + 1);
    }
    return [...distances.keys()].slice(1);
  }

  /** Each layer that holds a shown node: its left edge, its width, and the height at which each node or its edges pass. */
  function arranged(shown, isWhole, style) {
    const layers = new Map();
    for (const node of shown) layers.set(node.layer, { width: 0, heights: new Map() });
    for (const node of shown) {
      const layer = layers.get(node.layer);
      layer.width = Math.max(layer.width, style.widthOf(node));
      const end = node.children.reduce((far, child) => (shown.has(child) ? Math.max(far, child.layer) : far), node.layer + 1);
      node.heights.slice(0, end - node.layer).forEach((height, step) => layers.get(node.layer + step)?.heights.set(node, height));
    }
    let [left, top, bottom] = [0, Infinity, -Infinity];
    for (const [number, layer] of layers) {
      if (!isWhole) closeUp(layer.heights, (node) => (node.layer === number ? ROW : LANE));
      for (const height of layer.heights.values()) [top, bottom] = [Math.min(top, height), Math.max(bottom, height)];
    }
    if (!layers.size) top = bottom = 0;
    const gap = Math.round(Math.min(WIDEST_GAP, Math.max(style.gap, (bottom - top) / 12))); // steep edges need room
    for (const [, layer] of [...layers].sort((a, b) => a[0] - b[0])) {
      layer.left = left;
      left += layer.width + gap;
    }
    // A long, flat graph spreads into the height that it would leave empty.
    const width = Math.max(left - gap, 0);
    const room = (0.85 * svg.clientHeight) / Math.max(READABLE, fitting({ width, height: 1 })) - ROW;
    const stretch = Math.max(style.stretch, Math.min(MOST_STRETCH, room / (bottom - top || 1)));
    for (const { heights } of layers.values()) for (const [node, height] of heights) heights.set(node, Math.round(height * stretch));
    return { layers, style, width, top: top * stretch - ROW / 2, height: (bottom - top) * stretch + ROW };
  }

  /** Takes out the gaps that hidden nodes leave, and keeps the order. */
  function closeUp(heights, size) {
    const members = [...heights.keys()].sort((a, b) => heights.get(a) - heights.get(b));
    let filled = -members.reduce((total, node) => total + size(node), 0) / 2;
    for (const node of members) {
      heights.set(node, filled + size(node) / 2);
      filled += size(node);
    }
  }

  function edge(parent, child) {
    const first = scene.layers.get(parent.layer);
    let [x, y] = [first.left + first.width, first.heights.get(parent)];
    let path = `M${x} ${y}`;
    for (let number = parent.layer + 1; number <= child.layer; number++) {
      const layer = scene.layers.get(number);
      const height = layer?.heights.get(number < child.layer ? parent : child);
      if (height === undefined) continue;
      const middle = (x + layer.left) / 2;
      path += `C${middle} ${y} ${middle} ${height} ${layer.left - 6} ${height}`;
      [x, y] = [layer.left + (number < child.layer ? layer.width : 0), height];
      path += `H${x}`;
    }
    return `${path}m-5-4l5 4-5 4`;
  }

  const edgesInto = (node) => node.parents.filter((parent) => shown.has(parent)).map((parent) => edge(parent, node));
  const edgesFrom = (node) => node.children.filter((child) => shown.has(child)).map((child) => edge(node, child));
  const edgesOf = (node) => (node ? [...edgesInto(node), ...edgesFrom(node)].join("") : "");

  function middleOf(node) {
    const layer = scene.layers.get(node.layer);
    return [layer.left + layer.width / 2, layer.heights.get(node)];
  }

  function box(node) {
    const { left, width, heights } = scene.layers.get(node.layer);
    const y = heights.get(node);
    const isFocus = node === focus;
    const [line, ...more] = node.width > width ? node.lines : [node.lines.join("")];
    return shape(
      "a",
      { class: `sk-${node.kind}${isFocus ? " sk-focus" : ""}`, href: isFocus ? node.url : focusLink(node), "data-path": node.path },
      shape("title", {}, isFocus ? `Open the page of ${node.label}` : `${node.label} (${node.detail})`),
      shape("rect", { x: left, y: y - scene.style.box / 2, width, height: scene.style.box, rx: 6 }),
      shape("text", { x: left + 9, y: y + 4 - 7 * more.length }, line, ...more.map((rest) => shape("tspan", { x: left + 9, dy: 14 }, rest))),
    );
  }

  let focus, shown, scene;
  const boxes = new Map();
  const [edges, lit] = ["sk-edges", "sk-edges sk-lit"].map((style) => shape("path", { class: style }));
  const stage = svg.appendChild(shape("g"));

  /** Of a large graph, only the nodes in sight are drawn, with their own edges. */
  function paint() {
    const [width, height] = [svg.clientWidth, svg.clientHeight];
    const isInSight = (node) => {
      const [x, y] = middleOf(node);
      const isAcross = Math.abs(view.x + x * view.scale - width / 2) < width / 2 + 250 * view.scale;
      return isAcross && Math.abs(view.y + y * view.scale - height / 2) < height / 2 + ROW * view.scale;
    };
    const wanted = shown.size > DRAWN_WHOLE ? new Set([...shown].filter(isInSight)) : shown;
    const gone = [...boxes.keys()].filter((node) => !wanted.has(node));
    const added = [...wanted].filter((node) => !boxes.has(node));
    if (!gone.length && !added.length) return;
    for (const node of gone) {
      if (boxes.get(node) === document.activeElement) svg.focus({ preventScroll: true });
      boxes.get(node).remove();
      boxes.delete(node);
    }
    for (const node of added) boxes.set(node, stage.appendChild(box(node)));
    const leaving = (node) => node.children.filter((child) => shown.has(child) && !wanted.has(child));
    const paths = [...wanted].flatMap((node) => [...edgesInto(node), ...leaving(node).map((child) => edge(node, child))]);
    edges.setAttribute("d", paths.join(""));
  }

  /** The middle node of the first layer. */
  function first() {
    const { heights } = [...scene.layers.values()].find((layer) => layer.left === 0);
    return [...heights.keys()].sort((a, b) => heights.get(a) - heights.get(b))[heights.size >> 1];
  }

  /** The middle of a view that is as near to `wanted` as it can be without leaving the graph. */
  function within(wanted, start, length, room) {
    const half = Math.min(length, room - 32) / 2;
    return Math.min(Math.max(wanted, start + half), start + length - half);
  }

  function draw() {
    const hadKeys = svg.contains(document.activeElement);
    focus = nodes.get(new URLSearchParams(location.hash.slice(1)).get("focus"));
    const [above, below] = ["parents", "children"].map((way) => (focus ? relatives(focus, way, Number(steps.value)) : []));
    shown = new Set(focus ? [focus, ...above, ...below] : nodes.values());
    scene = arranged(shown, !focus, ROOMY);
    if (scene.width > svg.clientWidth - 32) {
      const tight = arranged(shown, !focus, TIGHT);
      if (fitting(tight) > fitting()) scene = tight;
    }
    lit.setAttribute("d", edgesOf(focus));
    stage.replaceChildren(edges, lit);
    boxes.clear();

    steps.hidden = showAll.hidden = !focus;
    const hint = `${counted(nodes.size, "node")}. Choose one to see only its lineage. Drag to pan, and scroll to zoom.`;
    const counts = ` has ${counted(above.length, "node")} upstream and ${below.length.toLocaleString("en")} downstream. `;
    status.replaceChildren(...(focus ? [element("b", {}, focus.label), counts, element("a", { href: focus.url }, "Open its page")] : [hint]));
    // It opens where names can be read, even if not all of it fits.
    if (fitting() >= READABLE) fit();
    else {
      const [x, y] = focus ? middleOf(focus) : [0, middleOf(first())[1]];
      look([within(x, 0, scene.width, svg.clientWidth), within(y, scene.top, scene.height, svg.clientHeight)], 1);
    }
    if (hadKeys) svg.focus({ preventScroll: true });
  }

  // The view

  const view = { x: 0, y: 0, scale: 1 };
  const fitting = ({ width, height } = scene) => Math.min(1.25, (svg.clientWidth - 32) / width, (svg.clientHeight - 32) / height);
  const fit = () => look([scene.width / 2, scene.top + scene.height / 2], fitting());

  function pan(right, down) {
    view.x += right;
    view.y += down;
    stage.setAttribute("transform", `translate(${view.x} ${view.y}) scale(${view.scale})`);
    svg.classList.toggle("sk-far", view.scale < LEGIBLE);
    paint();
  }

  function look([x, y], scale) {
    Object.assign(view, { x: -x * scale, y: -y * scale, scale });
    pan(svg.clientWidth / 2, svg.clientHeight / 2);
  }

  function zoom(factor, x = svg.clientWidth / 2, y = svg.clientHeight / 2) {
    const change = Math.min(3, Math.max(fitting() / 2, view.scale * factor)) / view.scale;
    view.scale *= change;
    pan((x - view.x) * (1 - change), (y - view.y) * (1 - change));
  }

  function zoomAt(factor, clientX, clientY) {
    const { left, top } = svg.getBoundingClientRect();
    zoom(factor, clientX - left, clientY - top);
  }

  // Pointers and keys

  const pointers = new Map();
  let dragged = 0;
  svg.addEventListener("pointerdown", (event) => {
    if (event.button === 0) pointers.set(event.pointerId, event);
    dragged = 0;
  });
  addEventListener("pointermove", (event) => {
    const last = pointers.get(event.pointerId);
    if (!last) return;
    const [right, down] = [event.clientX - last.clientX, event.clientY - last.clientY];
    const other = [...pointers.values()].find((pointer) => pointer !== last);
    const apart = (pointer) => Math.hypot(pointer.clientX - other.clientX, pointer.clientY - other.clientY) || 1;
    if (other) zoomAt(apart(event) / apart(last), other.clientX, other.clientY);
    else pan(right, down);
    dragged += Math.hypot(right, down);
    pointers.set(event.pointerId, event);
  });
  for (const type of ["pointerup", "pointercancel"]) addEventListener(type, (event) => pointers.delete(event.pointerId));
  svg.addEventListener("click", (event) => event.detail && dragged > 5 && event.preventDefault());
  svg.addEventListener("dragstart", (event) => event.preventDefault());
  svg.addEventListener("wheel", (event) => {
    event.preventDefault();
    zoomAt(Math.exp(-event.deltaY * (event.ctrlKey || event.deltaMode ? 0.01 : 0.002)), event.clientX, event.clientY);
  });
  const nodeAt = (event) => nodes.get(event.target.closest("a")?.dataset.path);
  svg.addEventListener("pointerover", (event) => pointers.size || lit.setAttribute("d", edgesOf(nodeAt(event) ?? focus)));
  explorer.addEventListener("focusin", (event) => {
    if (nodeAt(event) && !pointers.size) look(middleOf(nodeAt(event)), Math.max(view.scale, READABLE));
  });

  const actions = { all: () => (location.hash = "all"), in: () => zoom(1.5), out: () => zoom(1 / 1.5), fit };
  const keys = {
    ArrowLeft: () => pan(80, 0),
    ArrowRight: () => pan(-80, 0),
    ArrowUp: () => pan(0, 80),
    ArrowDown: () => pan(0, -80),
    "+": actions.in,
    "=": actions.in,
    "-": actions.out,
    0: fit,
    Escape: actions.all,
  };
  svg.addEventListener("keydown", (event) => {
    if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  });
  for (const button of explorer.querySelectorAll("[data-do]")) button.onclick = actions[button.dataset.do];

  const offer = sqlkiln.chooser(field, list);
  field.addEventListener("input", () => {
    const words = field.value.toLowerCase().split(/\s+/).filter(Boolean);
    const found = [...nodes.values()].filter(({ label }) => words.length && words.every((word) => label.toLowerCase().includes(word)));
    found.sort((a, b) => a.label.length - b.label.length);
    offer(
      found.slice(0, 20).map((node) => {
        const name = element("span", { class: `sk-node sk-${node.kind}` }, element("b", {}, node.label));
        return element("a", { href: focusLink(node) }, name, element("small", {}, node.detail));
      }),
    );
  });
  list.addEventListener("click", () =>
    setTimeout(() => {
      field.value = "";
      offer([]);
    }),
  );

  steps.addEventListener("change", draw);
  addEventListener("hashchange", draw);
  addEventListener("resize", paint);
  draw();
})();
