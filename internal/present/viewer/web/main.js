
document.addEventListener("keydown", onKey);
for (const control of document.querySelectorAll("[data-key]")) control.addEventListener("click", () => keys[control.dataset.key]());

// Each letter searches from where the selection was, so a word that is absent leaves it there.
let searchedFrom;
byId("search").addEventListener("focus", event => {
  searchedFrom = active.selected;
  searchedBefore = event.target.value;
});
byId("search").addEventListener("input", () => {
  const { run } = active;
  searchedBefore = undefined;
  refilter(findHits);
  select(active, stepNamedBy(run, query()) ?? run.hits[lowerBound(run.hits, searchedFrom)] ?? run.hits[0] ?? searchedFrom);
});

function findHits() { for (const run of runs) run.hits = search(run, query()); }

new ResizeObserver(scrollPanel).observe(byId("panel"));

matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  readTheme();
  refilter();
});

function openAddress(hash) {
  if (!hash) return;
  const place = readAddress(hash, subject, passing);
  if (!place) return notify(`This run has no ${hash}. Its last step is ${subject.run.columns.N?.at(-1) ?? 0}.`);
  if (place.view === passing) compare(true);
  refilter(() => {
    adoptAddress(place.parameters, filter);
    if (place.parameters.has("hits")) byId("search").value = place.parameters.get("hits");
    findHits();
  });
  select(place.view, place.row);
}
addEventListener("hashchange", () => openAddress(location.hash));

const openedAt = location.hash;
readTheme();
byId("timelines").replaceChildren(...views.map(view => view.root));
byId("overview").hidden = !filter.hasNodes;
// A cluster, or a run with many lanes, needs the whole width until the reader asks to compare.
if (passing) compare(!filter.hasNodes);
else refilter();
if (filter.comparing && (!subject.fits || subject.width < READABLE_WIDTH)) compare(false);
showCycle();
showHistory(subject, false);
keys.f();
openAddress(openedAt);
