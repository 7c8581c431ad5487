
// search returns the rows that hold every word of one of the query's alternatives,
// which "|" separates. A number also finds that step.
function search(run, query) {
  const alternatives = query.toLowerCase().split("|").map(part => part.split(/\s+/).filter(Boolean)).filter(words => words.length);
  if (alternatives.length === 0) return [];
  run.haystack ??= describeRows(run);
  const step = stepNamedBy(run, query), hits = [];
  for (let row = 0; row < run.length; row++) {
    if (row === step || alternatives.some(words => words.every(word => run.haystack[row].includes(word)))) hits.push(row);
  }
  return hits;
}

function stepNamedBy(run, query) { return /^\d+$/.test(query) ? run.rowOfStep(Number(query)) : undefined; }

function describeRows(run) {
  const sites = (run.columns.Sites ?? []).map(site =>
    `${shortSite(site)} ${site.Func.slice(site.Func.lastIndexOf("/") + 1)} ${data.Source[site.File]?.[site.Line] ?? ""}`);
  return Array.from({ length: run.length }, (_, row) =>
    `${run.who(row)} ${run.what(row)} ${sites[run.columns.Site[row]] ?? ""} ${run.tag(row)}`.toLowerCase());
}
