
// An address ends in #step=12. What follows a step, such as a fault or a log, is #step=12.1
// and so on. "&passing" names the passing run, and the rest says what is shown.

function writeAddress(run, row, inPassing, filter, query) {
  const step = run.columns.N[row], after = row - run.rowOfStep(step);
  const values = (name, all) => all.map(value => `&${name}=${encodeURIComponent(value.toWellFormed())}`).join("");
  const shown = values("lane", filter.actors.filter(actor => filter.chosen.has(actor.key)).map(fullName)) +
    values("unfold", filter.hasNodes ? filter.nodes.filter(node => !filter.folded.has(node)) : []) +
    (filter.onlyCauses ? "&causes" : "") + values("hits", filter.onlyHits ? [query] : []);
  history.replaceState(null, "", `#step=${step}${after ? "." + after : ""}${inPassing ? "&passing" : ""}${shown}`);
}

// readAddress returns the view and the row that an address names, and its other parameters; or undefined.
function readAddress(hash, subject, passing) {
  const parameters = new URLSearchParams(hash.slice(1));
  const [, step, after = 0] = /^(\d+)(?:\.(\d+))?$/.exec(parameters.get("step")) ?? [];
  const view = parameters.has("passing") ? passing : subject, row = view?.run.rowOfStep(Number(step)) + Number(after);
  return view?.run.columns.N?.[row] === Number(step) ? { view, row, parameters } : undefined;
}

// adoptAddress sets a filter as an address says. One that names only a step leaves it alone.
function adoptAddress(parameters, filter) {
  if (!["lane", "unfold", "causes", "hits"].some(name => parameters.has(name))) return;
  filter.chosen = new Set(filter.actors.filter(actor => parameters.getAll("lane").includes(fullName(actor))).map(actor => actor.key));
  filter.folded = new Set(filter.hasNodes ? filter.nodes.filter(node => !parameters.getAll("unfold").includes(node)) : []);
  filter.onlyCauses = Boolean(data.Kind) && parameters.has("causes");
  filter.onlyHits = parameters.has("hits");
}
