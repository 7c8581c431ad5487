
const listener = {
  picked: select,
  scrolled(view) { for (const other of shownViews()) if (other !== view) other.follow(view); },
};
const subject = new Timeline(new Run(data.Run), data.Kind ? "Failing run" : "Passing run", data.Kind ? "failed" : "passed", listener);
const passing = data.Passing && new Timeline(new Run(data.Passing), "Nearest passing run", "passed", listener);
const views = passing ? [subject, passing] : [subject];
let active = subject;

function shownViews() { return views.filter(view => !view.root.hidden); }

function select(view, row) {
  if (row === undefined || view.run.length === 0) return;
  row = Math.max(Math.min(row, view.run.length - 1), 0);
  active = view;
  for (const each of views) {
    each.selected = each === view ? row : -1;
    each.invalidate();
  }
  view.reveal(row);
  showStep(view.run, row, view === passing ? "of the passing run" : "");
  showSource(view.run, row);
  showLogs(view.run, row, log => select(view, log));
  showHits();
}

function showHits() {
  const { hits } = active.run, place = lowerBound(hits, active.selected);
  const total = hits.length.toLocaleString("en");
  byId("hits").value = !byId("search").value.trim() ? "" : hits[place] === active.selected ? `${place + 1} of ${total}` : `${total} found`;
}

function move(rows, direction) { select(active, neighbour(rows ?? [], active.selected, direction)); }

// cycleThrough is move that wraps around at the ends.
function cycleThrough(rows, direction) {
  select(active, neighbour(rows, active.selected, direction) ?? rows.at(direction > 0 ? 0 : -1));
}

function compare(on) {
  if (!passing) return;
  passing.root.hidden = !on;
  byId("compare").setAttribute("aria-pressed", on);
  [subject.beside, passing.beside] = on ? [passing.run, subject.run] : [];
  for (const view of views) view.layout();
  if (on) passing.follow(subject);
  else if (active === passing) select(subject, passing.selected);
}

const laneRows = () => active.run.laneOf[active.selected]?.rows;
const objectRows = () => active.run.objects.get(active.run.columns.Object?.[active.selected]);
const keys = {
  ArrowDown: () => select(active, active.selected + 1),
  ArrowUp: () => select(active, active.selected - 1),
  j: () => keys.ArrowDown(),
  k: () => keys.ArrowUp(),
  PageDown: () => select(active, active.selected + active.pageRows),
  PageUp: () => select(active, active.selected - active.pageRows),
  Home: () => select(active, 0),
  End: () => select(active, Infinity),
  ArrowRight: () => move(laneRows(), 1),
  ArrowLeft: () => move(laneRows(), -1),
  o: () => move(objectRows(), 1),
  O: () => move(objectRows(), -1),
  "]": () => cycleThrough(active.run.marks, 1),
  "[": () => cycleThrough(active.run.marks, -1),
  n: () => cycleThrough(active.run.hits, 1),
  N: () => cycleThrough(active.run.hits, -1),
  m: () => select(active, active.run.partner.get(active.selected)),
  f: () => select(subject, subject.run.failure < 0 ? Infinity : subject.run.failure),
  c: () => compare(passing?.root.hidden),
  d: () => { if (data.Divergence >= 0) { compare(true); select(active, data.Divergence); } },
  x: () => { if (passing) { compare(true); select(active === subject ? passing : subject, active.selected); } },
  "/": () => { byId("search").focus(); byId("search").select(); },
  "?": () => byId("keys").showModal(),
};

document.addEventListener("keydown", event => {
  // Some keyboards need AltGr or Option for brackets.
  const shortcut = event.metaKey || ((event.ctrlKey || event.altKey) && !"[]".includes(event.key));
  if (shortcut || byId("keys").open) return;
  if (event.target === byId("search")) {
    if (event.key === "Enter") cycleThrough(active.run.hits, event.shiftKey ? -1 : 1);
    if (event.key !== "Escape") return;
    event.target.blur();
  } else if (Object.hasOwn(keys, event.key)) keys[event.key]();
  else return;
  event.preventDefault();
});

byId("search").addEventListener("input", event => {
  for (const view of views) {
    view.run.search(event.target.value.trim());
    view.invalidate();
  }
  const { hits } = active.run;
  select(active, hits[lowerBound(hits, active.selected)] ?? hits[0]);
  showHits();
});

const buttons = { "previous-mark": "[", "next-mark": "]", "to-failure": "f", compare: "c", "to-divergence": "d", "show-keys": "?" };
for (const [id, key] of Object.entries(buttons)) byId(id)?.addEventListener("click", keys[key]);

matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  readTheme();
  for (const view of views) view.layout();
});

// openLink selects the step that an address ending in #step=12 names.
function openLink() {
  const step = /^#step=(\d+)$/.exec(location.hash);
  if (step) select(subject, subject.run.rowOfStep(Number(step[1])));
}
addEventListener("hashchange", openLink);

readTheme();
byId("timelines").replaceChildren(...views.map(view => view.root));
for (const view of views) view.layout();
// A run with many lanes needs the whole width, until the reader asks to compare.
compare(true);
if (!views.every(view => view.fits)) compare(false);
showWaits(subject.run, row => select(subject, row));
keys.f();
openLink();
