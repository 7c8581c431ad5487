
document.addEventListener("keydown", onKey);
for (const control of document.querySelectorAll("[data-key]")) control.addEventListener("click", () => keys[control.dataset.key]());

// Each letter searches from where the selection was, so a word that is absent leaves it there.
let searchedFrom;
byId("search").addEventListener("focus", () => { searchedFrom = active.selected; });
byId("search").addEventListener("input", event => {
  const query = event.target.value.trim(), { run } = active;
  refilter(() => { for (const each of runs) each.hits = search(each, query); });
  select(active, stepNamedBy(run, query) ?? run.hits[lowerBound(run.hits, searchedFrom)] ?? run.hits[0] ?? searchedFrom);
  showHits();
});

matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  readTheme();
  refilter();
});

function openAddress(hash) {
  if (!hash) return;
  const place = readAddress(hash, subject, passing);
  if (!place) {
    Object.assign(byId("notice"), { hidden: false, textContent: `This run has no ${hash}. Its last step is ${subject.run.columns.N?.at(-1) ?? 0}.` });
    return;
  }
  if (place.view === passing) compare(true);
  select(place.view, place.row);
}
addEventListener("hashchange", () => openAddress(location.hash));

const openedAt = location.hash;
readTheme();
byId("timelines").replaceChildren(...views.map(view => view.root));
byId("overview").hidden = !filter.hasNodes;
refilter();
// A cluster, or a run with many lanes, needs the whole width until the reader asks to compare.
compare(true);
if (filter.hasNodes || !subject.fits || subject.width < READABLE_WIDTH) compare(false);
showCycle();
keys.f();
openAddress(openedAt);
