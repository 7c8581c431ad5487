
const SCROLLING_KEYS = ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown", "PageUp", "PageDown", "Home", "End"];

// The query as it stood when the search box got the focus. Typing finds the first hit, so only an Enter without any goes on to the next.
let searchedBefore;

function move(rows, direction) { select(active, neighbour(rows ?? [], active.selected, direction)); }

// cycleThrough is move that wraps around at the ends.
function cycleThrough(rows, direction) {
  select(active, neighbour(rows, active.selected, direction) ?? rows.at(direction > 0 ? 0 : -1));
}

const actor = () => active.run.actorOf[active.selected];
const objectRows = () => active.run.objects.get(active.run.columns.Object?.[active.selected]);
const keys = {
  ArrowDown: () => select(active, active.rowAfter(1)),
  ArrowUp: () => select(active, active.rowAfter(-1)),
  j: () => keys.ArrowDown(),
  k: () => keys.ArrowUp(),
  PageDown: () => select(active, active.rowAfter(active.pageRows)),
  PageUp: () => select(active, active.rowAfter(-active.pageRows)),
  Home: () => select(active, active.rows[0]),
  End: () => select(active, active.rows.at(-1)),
  ArrowRight: () => move(actor()?.rows, 1),
  ArrowLeft: () => move(actor()?.rows, -1),
  o: () => move(objectRows(), 1),
  O: () => move(objectRows(), -1),
  "]": () => cycleThrough(active.run.marks, 1),
  "[": () => cycleThrough(active.run.marks, -1),
  n: () => cycleThrough(active.run.hits, 1),
  N: () => cycleThrough(active.run.hits, -1),
  m: () => select(active, active.run.follow(active.selected)),
  f: () => select(subject, subject.run.failure < 0 ? Infinity : subject.run.failure),
  u: () => { if (filter.hasNodes) listener.pickedNode(actor()?.node ?? ""); },
  v: () => refilter(() => {
    filter.folded = new Set(filter.hasNodes && (filter.folded.size === 0 || filter.narrowed) ? filter.nodes : []);
    filter.clear();
  }),
  w: () => refilter(() => { filter.onlyCauses = Boolean(data.Kind) && !filter.onlyCauses; }),
  h: () => query() ? refilter(() => { filter.onlyHits = !filter.onlyHits; }) : notify("Search for something first, with /. Then h keeps to what was found."),
  l: () => showPicker(filter, refilter),
  a: () => refilter(() => filter.clear()),
  p: () => foldPanel(!byId("panel").hidden),
  s: () => { foldPanel(false); byId("code").focus(); },
  c: () => compare(passing?.root.hidden),
  d: showDivergence,
  x: () => { if (passing) { compare(true); select(active === subject ? passing : subject, active.selected); } },
  "/": () => { byId("search").focus(); byId("search").select(); },
  "?": () => byId("keys").showModal(),
};

function onKey(event) {
  // Some keyboards need AltGr or Option for brackets.
  const shortcut = event.metaKey || ((event.ctrlKey || event.altKey) && !"[]".includes(event.key));
  const scrollsSource = event.target === byId("code") && SCROLLING_KEYS.includes(event.key);
  if (shortcut || scrollsSource || document.querySelector("dialog[open]")) return;
  if (event.target === byId("search") || (event.target === byId("code") && event.key === "Escape")) {
    if (event.key !== "Enter" && event.key !== "Escape") return;
    event.target.blur();
    if (event.key === "Enter" && event.target.value === searchedBefore) keys[event.shiftKey ? "N" : "n"]();
  } else if (event.key === "Enter" && event.target === document.body) keys[event.shiftKey ? "N" : "n"]();
  else if (Object.hasOwn(keys, event.key)) keys[event.key]();
  else return;
  event.preventDefault();
}
