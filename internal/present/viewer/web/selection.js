
const READABLE_WIDTH = 480, PARTING_ROWS = 30;

const runs = [data.Run, data.Passing].filter(Boolean).map(columns => new Run(columns));
const filter = new Filter(runs);
const listener = {
  picked: select,
  pickedNode: node => refilter(() => { filter.clear(); toggle(filter.folded, node); }),
  pickedLane: key => refilter(() => toggle(filter.chosen, key)),
  scrolled(view) { for (const other of views) if (other !== view && !other.root.hidden) other.follow(view); },
};
const subject = new Timeline(runs[0], filter, data.Kind ? "Failing run" : "Passing run", data.Kind ? "failed" : "passed", listener);
const passing = runs[1] && new Timeline(runs[1], filter, "Nearest passing run", "passed", listener);
const views = passing ? [subject, passing] : [subject];
let active = subject;

function select(view, row) {
  if (row === undefined || view.run.length === 0) return;
  const wasPinned = active.selected >= 0 && !filter.shows(active.run, active.selected);
  active = view;
  for (const each of views) each.selected = each === view ? Math.max(Math.min(row, view.run.length - 1), 0) : -1;
  if (wasPinned || !view.shows(view.selected)) refilter();
  for (const each of views) each.invalidate();
  view.reveal(view.selected);
  showPanel(view.run, view.selected, view === passing ? "of the passing run" : "", to => select(view, to));
  showHits();
  writeAddress(view.run, view.selected, view === passing);
  byId("notice").hidden = true;
}

// refilter makes a change to the filter, and keeps the selection in view.
function refilter(change) {
  change?.();
  const { lanes, rows } = filter.apply(views.map(view => view.selected));
  views.forEach((view, i) => view.show(rows[i], lanes));
  active.reveal(active.selected);
  listener.scrolled(active);
  const states = { overview: filter.folded.size > 0 && !filter.narrowed, causes: filter.onlyCauses, "only-hits": filter.onlyHits, "pick-lanes": filter.chosen.size > 0 };
  for (const [id, on] of Object.entries(states)) byId(id)?.setAttribute("aria-pressed", on);
  byId("show-all").hidden = !filter.narrowed;
}

function showHits() {
  const { hits } = active.run, place = lowerBound(hits, active.selected);
  const total = hits.length.toLocaleString("en");
  byId("hits").value = !byId("search").value.trim() ? "" : hits[place] === active.selected ? `${place + 1} of ${total}` : `${total} found`;
}

function compare(on) {
  if (!passing) return;
  passing.root.hidden = !on;
  byId("compare").setAttribute("aria-pressed", on);
  subject.beside = passing.beside = on;
  if (!on && active === passing) select(subject, passing.selected);
  refilter();
}

function foldPanel(folded) {
  byId("panel").hidden = folded;
  byId("fold-panel").setAttribute("aria-pressed", !folded);
  refilter();
}

// showDivergence makes room for both runs, and keeps to the lanes that act just after they part if not all fit.
function showDivergence() {
  if (data.Divergence < 0) return;
  compare(true);
  if (subject.width < READABLE_WIDTH) foldPanel(true);
  if (filter.folded.size > 0 || !subject.fits) {
    refilter(() => {
      filter.clear();
      for (const run of runs) run.actorOf.slice(data.Divergence, data.Divergence + PARTING_ROWS).forEach(actor => filter.chosen.add(actor.key));
    });
  }
  select(active, data.Divergence);
  listener.scrolled(active);
}
