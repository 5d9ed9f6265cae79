// What the site's scripts share. Text from the project enters a page only as text nodes.
"use strict";

window.sqlkiln = (() => {
  const base = new URL("..", document.currentScript.src);
  const data = {};

  /** A function of no arguments that does its work on the first call alone. */
  function once(work) {
    let result;
    return () => (result ??= work());
  }

  /** Loads a table of sqlkiln/data/ as a script, because a page on file:// cannot fetch. */
  function table(name) {
    return new Promise((resolve, reject) => {
      const script = element("script", { src: new URL(`sqlkiln/data/${name}.js`, base) });
      script.onload = () => resolve(data[name]);
      script.onerror = () => reject(new Error(`Cannot load ${script.src}`));
      document.head.append(script);
    });
  }

  function filled(made, attributes, children) {
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    made.append(...children);
    return made;
  }

  const element = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
  const shape = (tag, attributes = {}, ...children) =>
    filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

  /** Every page, by its path. */
  const pages = once(async () => {
    const rows = await table("pages");
    return new Map(
      rows.map(([path, label, kind, detail, folder]) => {
        return [path, { path, label, kind, detail, folder, url: `${base}${path}.html`, columns: new Map() }];
      }),
    );
  });

  /** Every column, linked to those that it comes from and goes to. Each page gains its own. */
  const columns = once(async () => {
    const [byPath, rows] = await Promise.all([pages(), table("columns")]);
    const all = rows.map(([path, name, anchor, type, text, unchanged]) => {
      const page = byPath.get(path);
      const url = `${page.url}#${anchor || `column-${name}`}`;
      const column = { page, name, url, type, text, unchanged, from: [], to: [] };
      page.columns.set(name, column);
      return column;
    });
    all.forEach((column, index) => {
      column.from = rows[index].at(-1).map(([path, name]) => byPath.get(path).columns.get(name));
      for (const origin of column.from) origin.to.push(column);
    });
    return all;
  });

  const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

  /** A modal dialog that a click outside it closes, as does following one of its links. */
  function dialog(style, label) {
    const made = element("dialog", { class: `sk-dialog ${style}`, "aria-label": label });
    made.addEventListener("click", ({ target }) => (target === made || target.closest("a")) && made.close());
    made.addEventListener("keydown", (event) => event.stopPropagation());
    made.addEventListener("cancel", () => document.activeElement.blur()); // or its field would swallow the next key
    made.closer = element("button", { type: "button", class: "sk-close" }, "Close");
    made.closer.onclick = () => made.close();
    return document.body.appendChild(made);
  }

  /** Lets the arrow keys and Enter in a field work a list of links. It returns the function that fills the list. */
  function chooser(field, list) {
    let current = 0;
    function mark(index) {
      const options = [...list.children];
      current = (index + options.length) % options.length;
      options.forEach((option, at) => option.setAttribute("aria-selected", at === current));
      field.setAttribute("aria-activedescendant", options[current]?.id ?? "");
      options[current]?.scrollIntoView({ block: "nearest" });
    }
    field.addEventListener("keydown", (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (step) mark(current + step);
      else if (event.key === "Enter" && !event.isComposing) list.children[current]?.click();
      else return;
      event.preventDefault();
    });
    return (options) => {
      options.forEach((option, at) => filled(option, { id: `${list.id}-${at}`, role: "option", tabindex: -1 }, []));
      list.replaceChildren(...options);
      field.setAttribute("aria-expanded", options.length > 0);
      mark(0);
    };
  }

  return { data, once, table, element, shape, pages, columns, counted, dialog, chooser };
})();
