
const SOURCE_LINES = 12; // as many as page.go embeds
const TOKENS = /(?<comment>\/\/.*)|(?<literal>"(?:\\.|[^"\\])*"|`[^`]*`|'(?:\\.|[^'\\])+'|\b\d[\w.]*)|(?<keyword>\b(?:break|case|chan|const|continue|default|defer|else|for|func|go|goto|if|import|interface|map|package|range|return|select|struct|switch|type|var)\b)/g;

function highlight(line) {
  const parts = [];
  let end = 0;
  for (const match of line.matchAll(TOKENS)) {
    parts.push(line.slice(end, match.index), element("span", Object.keys(match.groups).find(name => match.groups[name]), match[0]));
    end = match.index + match[0].length;
  }
  return [...parts, line.slice(end)];
}

// showSource keeps its box from step to step, so that the box keeps the keyboard's focus.
function showSource(run, row) {
  const origin = run.nearestInSource(row), site = run.site(origin), next = run.nextSite(row), lines = data.Source[site?.File], shown = [];
  for (let n = site?.Line - SOURCE_LINES; lines && n <= site.Line + SOURCE_LINES; n++) {
    if (lines[n] === undefined) continue;
    const mark = n === site.Line ? "here" : next?.File === site.File && next.Line === n ? "next" : "";
    shown.push(element("div", mark, element("span", "number", n), ...highlight(lines[n])));
  }
  const missing = site?.File ? "This file could not be read." : "This step has no place in the source.";
  byId("source-title").textContent = site && origin !== row ? `From step ${run.columns.N[origin]}` : "Source";
  byId("path").replaceChildren(element("bdi", "", site?.File ? `${site.File}:${site.Line}` : ""));
  byId("code").replaceChildren(...(lines ? shown : [element("p", "muted", missing)]));
}

function centreSource() {
  const code = byId("code"), line = code.querySelector(".here");
  if (line) code.scrollTop = line.offsetTop - (code.clientHeight - line.offsetHeight) / 2;
}
