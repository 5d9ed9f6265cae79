// The column table: a filter for wide tables, and each column's whole lineage.
"use strict";

(() => {
  const { element, counted } = sqlkiln;
  const table = document.querySelector(".sk-columns table[data-page]");
  if (!table) return;
  const FILTERED_FROM = 12;
  const MOST_TRACED = 300;
  const rows = [...table.tBodies[0].rows];
  const nameIn = (row) => row.querySelector("th b").textContent;

  if (rows.length >= FILTERED_FROM) {
    const label = `Filter ${counted(rows.length, "column")}`;
    const filter = element("input", { type: "search", class: "sk-action", placeholder: label, "aria-label": label });
    const apply = () => {
      const wanted = filter.value.trim().toLowerCase();
      for (const row of rows) row.hidden = !`${nameIn(row)} ${row.cells[1].textContent}`.toLowerCase().includes(wanted);
    };
    filter.addEventListener("input", apply);
    addEventListener("hashchange", () => {
      filter.value = "";
      apply();
      document.querySelector("tr:target")?.scrollIntoView();
    });
    table.before(filter);
  }

  /** The columns that `start` leads to, as nested lists. Each stands once, as near to `start` as it can. */
  function branches(start, direction) {
    const lists = new Map([[start, element("ul")]]);
    for (const [column, list] of lists) {
      for (const next of column[direction].filter((other) => !lists.has(other))) {
        lists.set(next, element("ul"));
        if (lists.size - 1 > MOST_TRACED) continue;
        const link = element("a", { class: `sk-column sk-node sk-${next.page.kind}`, href: next.url }, `${next.page.label}.`);
        link.append(element("b", {}, next.name));
        const note = (direction === "to" ? next : column).unchanged ? "" : "in a computation";
        list.append(element("li", {}, link, " ", element("small", {}, note), lists.get(next)));
      }
    }
    const count = lists.size - 1;
    const size = `${count > MOST_TRACED ? `the nearest ${MOST_TRACED} of ` : ""}${counted(count, "column")}`;
    const heading = element("h3", {}, direction === "to" ? "Goes to " : "Comes from ", element("small", {}, size));
    return count ? [heading, lists.get(start)] : [];
  }

  const dialog = sqlkiln.dialog("sk-trace", "A column's lineage");

  async function trace(row) {
    await sqlkiln.columns();
    const page = (await sqlkiln.pages()).get(table.dataset.page);
    const column = [...page.columns.values()][rows.indexOf(row)];
    dialog.replaceChildren(
      element("header", {}, element("h2", {}, `${page.label}.${column.name}`), dialog.closer),
      element("div", {}, ...branches(column, "from"), ...branches(column, "to")),
    );
    dialog.showModal();
  }

  for (const row of rows.filter((row) => row.querySelector(".sk-from .sk-column, .sk-to .sk-column"))) {
    const button = element("button", { type: "button", "aria-label": `Trace ${nameIn(row)}` }, "Trace");
    button.onclick = () => trace(row);
    row.querySelector("th small").append(button);
  }
})();
