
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
  showPanel(view.run, view.selected, view === passing ? "of the passing run" : "", { pick: to => select(view, to), keep });
  showState();
}

// keep narrows the view to some goroutines, and goes to a row.
function keep(actors, row) {
  refilter(() => {
    filter.clear();
    filter.chosen = new Set(actors.map(actor => actor.key));
  });
  select(active, row);
}

// refilter makes a change to the filter, and keeps the selection in view.
function refilter(change) {
  change?.();
  filter.onlyHits &&= query() !== "";
  const { lanes, rows } = filter.apply(views.map(view => view.selected));
  views.forEach((view, i) => view.show(rows[i], lanes, Math.max(...rows.map(each => each.length))));
  active.reveal(active.selected);
  listener.scrolled(active);
  showState();
}

function query() { return byId("search").value.trim(); }

// showState brings the toolbar and the address up to date. No control comes or goes, so none moves.
function showState() {
  const pressed = { overview: filter.folded.size > 0 && !filter.narrowed, causes: filter.onlyCauses, "only-hits": filter.onlyHits, "pick-lanes": filter.chosen.size > 0 };
  for (const [id, on] of Object.entries(pressed)) byId(id)?.setAttribute("aria-pressed", on);
  const { hits } = active.run, place = lowerBound(hits, active.selected), total = hits.length.toLocaleString("en");
  const usable = { "show-all": filter.narrowed, "only-hits": query() !== "", "next-hit": hits.length > 0, "previous-hit": hits.length > 0 };
  for (const [id, on] of Object.entries(usable)) byId(id).disabled = !on;
  byId("hits").value = !query() ? "" : hits[place] === active.selected ? `${place + 1} of ${total}` : `${total} found`;
  notify(filter.onlyHits && hits.length === 0 ? `Only hits are shown, and no row holds "${query()}".` : "");
  if (active.selected >= 0) writeAddress(active.run, active.selected, active === passing, filter, query());
}

function notify(text) { Object.assign(byId("notice"), { hidden: !text, textContent: text }); }

// What showDivergence changed to make room, for as long as the reader has not changed it again.
let parting = {};

function compare(on) {
  if (!passing) return;
  passing.root.hidden = !on;
  byId("compare").setAttribute("aria-pressed", on);
  subject.beside = passing.beside = filter.comparing = on;
  if (!on) undoParting();
  if (!on && active === passing) select(subject, passing.selected);
  refilter();
}

function undoParting() {
  const { foldedPanel, lanes, before } = parting;
  parting = {};
  if (lanes === String([...filter.chosen])) Object.assign(filter, before);
  if (foldedPanel) foldPanel(false);
}

function foldPanel(folded) {
  parting.foldedPanel = false;
  byId("panel").hidden = folded;
  byId("fold-panel").setAttribute("aria-pressed", !folded);
  scrollPanel();
  refilter();
}

// showDivergence makes room for both runs, and keeps to the lanes that act just after they part if not all fit.
function showDivergence() {
  if (data.Divergence < 0) return;
  compare(true);
  if (subject.width < READABLE_WIDTH && !byId("panel").hidden) {
    foldPanel(true);
    parting.foldedPanel = true;
  }
  if (filter.folded.size > 0 || !subject.fits) {
    if (parting.lanes !== String([...filter.chosen])) parting.before = { chosen: new Set(filter.chosen), onlyCauses: filter.onlyCauses, onlyHits: filter.onlyHits };
    refilter(() => {
      filter.clear();
      for (const run of runs) run.actorOf.slice(data.Divergence, data.Divergence + PARTING_ROWS).forEach(actor => filter.chosen.add(actor.key));
    });
    parting.lanes = String([...filter.chosen]);
  }
  select(active, data.Divergence);
  listener.scrolled(active);
}
