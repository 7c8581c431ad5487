
// An address ends in #step=12. What follows a step, such as a fault or a log,
// is #step=12.1 and so on, and "&passing" names the passing run.

function writeAddress(run, row, inPassing) {
  const step = run.columns.N[row], after = row - run.rowOfStep(step);
  history.replaceState(null, "", `#step=${step}${after ? "." + after : ""}${inPassing ? "&passing" : ""}`);
}

// readAddress returns the view and the row that an address names, or undefined.
function readAddress(hash, subject, passing) {
  const [, step, after = 0, inPassing] = /^#step=(\d+)(?:\.(\d+))?(&passing)?$/.exec(hash) ?? [];
  const view = inPassing ? passing : subject, row = view?.run.rowOfStep(Number(step)) + Number(after);
  return view?.run.columns.N?.[row] === Number(step) ? { view, row } : undefined;
}
