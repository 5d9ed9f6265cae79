// The project's folders, below the navigation. Written into every page, they would outweigh the rest of the site.
"use strict";

(async () => {
  const { element } = sqlkiln;
  const navigation = document.querySelector(".md-nav--primary > .md-nav__list");
  if (!navigation) return;

  const newFolder = () => ({ folders: new Map(), pages: [] });
  const top = newFolder();
  const here = location.href.split(/[?#]/)[0];
  let current;
  for (const page of (await sqlkiln.pages()).values()) {
    if (page.kind === "macro") continue;
    let folder = top;
    for (const name of page.folder) {
      if (!folder.folders.has(name)) folder.folders.set(name, newFolder());
      folder = folder.folders.get(name);
    }
    folder.pages.push(page);
    if (page.url === here || page.url === `${here}.html`) current = page;
  }

  const rank = (name) => ["sources", "models"].indexOf(name);

  /** `way` names the folders to open. The others are filled when they are first opened. */
  function contents(folder, way) {
    const names = [...folder.folders.keys()].sort((a, b) => (folder === top && rank(b) - rank(a)) || a.localeCompare(b));
    const folders = names.map((name) => {
      const details = element("details", {}, element("summary", {}, name));
      const rest = way[0] === name ? way.slice(1) : [];
      const fill = sqlkiln.once(() => details.appendChild(contents(folder.folders.get(name), rest)));
      details.addEventListener("toggle", fill);
      details.open = way[0] === name || (names.length === 1 && !folder.pages.length);
      if (details.open) fill();
      return details;
    });
    const links = folder.pages.map((page) => {
      const words = page.label.split(/(?<=[_.])(?!_)/).flatMap((word) => [word, element("wbr")]);
      const link = element("a", { class: `sk-node sk-${page.kind}`, href: page.url }, ...words);
      if (page === current) link.setAttribute("aria-current", "page");
      return link;
    });
    return element("div", {}, ...folders, ...links);
  }

  navigation.append(element("li", { class: "sk-tree" }, contents(top, current?.folder ?? ["models"])));
  const link = navigation.querySelector(".sk-tree [aria-current]");
  const scroller = navigation.closest(".md-sidebar__scrollwrap");
  if (link && scroller) scroller.scrollTop = link.getBoundingClientRect().top - innerHeight * 0.7;
})();
