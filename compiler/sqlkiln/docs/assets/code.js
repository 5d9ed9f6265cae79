// Colours SQL and Jinja with the theme's own classes. Doing so here keeps the pages small and the build quick.
"use strict";

(() => {
  const KEYWORDS = `all alter and as asc begin between by call case cast commit create cross declare default delete desc
    distinct do drop else end except exists false filter from full group having if ilike in inner insert intersect
    interval into is join lateral left like limit matched materialized merge not null offset on or order outer over
    partition qualify recursive replace right select set table temp temporary then true union update using values view
    when where window with within`;
  const TOKENS = {
    c1: /--.*|\/\*[^]*?(?:\*\/|$)|\{#[^]*?(?:#\}|$)/,
    cp: /\{\{[^]*?(?:\}\}|$)|\{%[^]*?(?:%\}|$)/,
    s1: /'[^']*'/,
    n: /"[^"\n]*"/,
    m: /\b\d+(?:\.\d+)?\b/,
    k: new RegExp(`(?<![\\w.])(?:${KEYWORDS.split(/\s+/).join("|")})\\b`),
    nf: /\b\w+(?=\()/,
  };
  const styles = Object.keys(TOKENS);
  const token = new RegExp(styles.map((style) => `(${TOKENS[style].source})`).join("|"), "gi");

  for (const code of document.querySelectorAll("code.sk-sql")) {
    const text = code.textContent;
    const parts = document.createDocumentFragment();
    let done = 0;
    for (const found of text.matchAll(token)) {
      const style = styles[found.indexOf(found[0], 1) - 1];
      parts.append(text.slice(done, found.index), sqlkiln.element("span", { class: style }, found[0]));
      done = found.index + found[0].length;
    }
    code.replaceChildren(parts, text.slice(done));
  }
})();
