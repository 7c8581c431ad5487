
const SOURCE_LINES = 8;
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
  const site = run.site(row), next = run.nextSite(row), lines = data.Source[site?.File], shown = [];
  for (let n = site?.Line - SOURCE_LINES; lines && n <= site.Line + SOURCE_LINES; n++) {
    if (lines[n] === undefined) continue;
    const mark = n === site.Line ? "here" : next?.File === site.File && next.Line === n ? "next" : "";
    shown.push(element("div", mark, element("span", "number", n), ...highlight(lines[n])));
  }
  const missing = site?.File ? "This file could not be read." : "This step has no place in the source.";
  byId("path").textContent = site?.File ? `${site.File}:${site.Line}` : "";
  byId("code").replaceChildren(...(lines ? shown : [element("p", "muted", missing)]));
}
