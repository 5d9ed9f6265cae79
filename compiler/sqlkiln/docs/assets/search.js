// Search over names, columns, tags and descriptions.
"use strict";

(() => {
  const { element, shape, counted } = sqlkiln;
  const MOST_RESULTS = 50;

  const index = sqlkiln.once(async () => {
    const [pages, columns, texts] = await Promise.all([sqlkiln.pages(), sqlkiln.columns(), sqlkiln.table("texts")]);
    const item = (found) => ({ ...found, key: found.name.toLowerCase(), words: found.text.toLowerCase() });
    const ofPages = texts.map(([path, text, tags]) => {
      const { label, kind, detail, url } = pages.get(path);
      const weight = kind === "macro" ? 0 : 3;
      return item({ name: label, owner: "", near: tags.join(" ").toLowerCase(), text, kind, detail, url, weight });
    });
    const ofColumns = columns.map((column) => {
      const { name, page, url, type } = column;
      let described = column;
      while (!described.text && described.unchanged) described = described.from[0];
      const near = page.label.toLowerCase();
      const weight = column.text ? 2 : 1;
      return item({ name, owner: `${page.label}.`, near, text: described.text, kind: page.kind, detail: type || "column", url, weight });
    });
    return ofPages.concat(ofColumns);
  });

  /** Every word must match, and one must match more than a column's table. A name counts for more than a description. */
  function score(item, words, whole) {
    let total = item.weight + (item.key === whole || item.key.endsWith(`.${whole}`) ? 100 : 0);
    let isOwn = !item.owner;
    for (const word of words) {
      const at = item.key.indexOf(word);
      const inName = at < 0 ? 0 : item.key === word ? 40 : at === 0 ? 20 : 12;
      const near = item.near === word ? 16 : item.near.includes(word) ? 6 : 0;
      const own = inName || (item.words.includes(word) ? 4 : 0);
      if (!own && !near) return 0;
      isOwn ||= own > 0;
      total += Math.max(own, near);
    }
    return isOwn ? total : 0;
  }

  function marked(text, words) {
    const any = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|");
    return text.split(new RegExp(`(${any})`, "i")).map((part, at) => (at % 2 ? element("mark", {}, part) : part));
  }

  function result(item, words) {
    const first = Math.min(...words.map((word) => item.words.indexOf(word)).filter((at) => at >= 0));
    const start = first > 60 && first < Infinity ? item.text.lastIndexOf(" ", first - 30) + 1 : 0;
    const name = element("span", { class: `sk-node sk-${item.kind}` }, item.owner);
    name.append(element("b", {}, ...marked(item.name, words)));
    const text = element("p", {}, start ? "… " : "", ...marked(item.text.slice(start, start + 200), words));
    return element("a", { href: item.url }, name, element("small", {}, item.detail), text);
  }

  const field = element("input", {
    type: "text",
    role: "combobox",
    "aria-label": "Search",
    "aria-controls": "sk-results",
    placeholder: "Search names, columns and descriptions",
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
  });
  const list = element("div", { id: "sk-results", class: "sk-results", role: "listbox", "aria-label": "Results" });
  const status = element("p", { class: "sk-status", role: "status" });
  const dialog = sqlkiln.dialog("sk-search", "Search");
  dialog.append(element("header", {}, field, dialog.closer), list, status);
  const show = sqlkiln.chooser(field, list);

  async function search() {
    const items = await index();
    const typed = field.value.trim().toLowerCase();
    const words = typed.split(/[\s."]+/).filter(Boolean);
    const whole = typed.replace(/\s+/g, "_");
    const found = words.length ? items.map((item) => [score(item, words, whole), item]).filter(([points]) => points) : [];
    found.sort((a, b) => b[0] - a[0] || a[1].key.length - b[1].key.length);
    show(found.slice(0, MOST_RESULTS).map(([, item]) => result(item, words)));
    const part = found.length > MOST_RESULTS ? `The first ${MOST_RESULTS} of ` : "";
    status.textContent = words.length ? part + counted(found.length, "result") : "Type a name, table.column, or a few words.";
  }

  function open() {
    dialog.showModal();
    field.select();
    search();
  }

  const lens = shape("path", { d: "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13M15.5 15.5 21 21" });
  const opener = element("button", { type: "button", class: "sk-search-button", "aria-label": "Search" });
  opener.append(shape("svg", { viewBox: "0 0 24 24" }, lens), element("span", {}, "Search"), element("kbd", {}, "/"));
  opener.onclick = open;
  document.querySelector(".md-header__title")?.after(opener);
  field.addEventListener("input", search);
  addEventListener("keydown", (event) => {
    const isTyping = event.target.matches?.("input:not([type=radio], [type=checkbox]), textarea, select");
    if ((event.key === "/" && !isTyping) || (event.key === "k" && (event.ctrlKey || event.metaKey))) {
      event.preventDefault();
      open();
    }
  });
})();
