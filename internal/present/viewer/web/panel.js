
const LOG_WINDOW = 15, MAX_WAITS = 50, MAX_RING = 8;

// showPanel describes a row. Each link in it calls pick with another row, and keeps the focus if it is still there afterwards.
function showPanel(run, row, title, pick) {
  const focused = document.activeElement.dataset.link;
  const link = section => (to, text) => {
    const made = button("link", text, () => pick(to));
    made.dataset.link = `${section} ${to}`;
    return made;
  };
  showStep(run, row, title, link("step"));
  showLogs(run, row, link("log"));
  showSource(run, row);
  showWaits(run, row, link("wait"));
  if (focused) (document.querySelector(`[data-link="${focused}"]`) ?? document.querySelector("aside [data-link]"))?.focus();
}

function moment(run, row) { return `step ${run.columns.N[row]}, ${run.time(row)}`; }

function showStep(run, row, title, link) {
  const { columns } = run, site = run.site(row), goroutine = columns.Goroutines?.[run.actorOf[row]?.goroutine];
  const object = columns.Object[row], message = run.messageAt.get(row) ?? {};
  const other = to => to >= 0 && to !== row && link(to, `${run.who(to)} at ${moment(run, to)}`);
  const troubles = run.outages.filter(outage => outage.From <= row && row < outage.To).map(outage => `${outage.Node} is ${outage.State}`);
  const facts = [
    ["goroutine", run.who(row) + (goroutine?.Created.File ? `, started at ${shortSite(goroutine.Created)}` : "")],
    ["in", site?.Func.slice(site.Func.lastIndexOf("/") + 1)],
    ["library", shortSite(columns.Sites?.[columns.Inside[row]])],
    ["object", object && `#${object}, used by ${run.objects.get(object).length} of this run's steps`],
    ["preempted", run.has(row, PREEMPTED) && `before ${shortSite(run.nextSite(row)) || "its next step"}`],
    ["woken by", other(columns.Waker[row])],
    ["sent by", other(message.Sent)],
    ["reaches", other(message.Delivered)],
    ["read by", other(message.Read)],
    ["meanwhile", [...new Set(troubles)].join(", ")],
    ["virtual time", run.time(row)],
  ];
  byId("step").replaceChildren(
    heading(`${run.isStep(row) ? "Step" : "After step"} ${columns.N[row]}`, title),
    element("p", "what", run.what(row)),
    element("dl", "", ...facts.filter(([, value]) => value).flatMap(([name, value]) => [element("dt", "", name), element("dd", "", value)])));
}

// showLogs lists the logs and draws nearest to row. Those still to come are grey.
function showLogs(run, row, link) {
  const past = lowerBound(run.logs, row + 1), from = Math.max(past - LOG_WINDOW, 0);
  const entries = run.logs.slice(from, past + LOG_WINDOW).map(log =>
    element("div", "entry " + (log === row ? "here" : log > row ? "later" : ""),
      link(log, moment(run, log)), element("b", "", run.who(log)), element("span", "", run.columns.Text[log] ?? "")));
  const range = entries.length < run.logs.length ? `${from + 1} to ${from + entries.length} of ${run.logs.length}` : "";
  const list = element("div", "list", ...entries);
  byId("logs").hidden = entries.length === 0;
  byId("logs").replaceChildren(heading("Logs and draws", range), list);
  const latest = entries[Math.max(past - from - 1, 0)];
  if (latest) list.scrollTop = latest.offsetTop + latest.offsetHeight - list.clientHeight * 0.6;
}

function showWaits(run, row, link) {
  const waits = waitsAt(run, row);
  const entries = waits.slice(0, MAX_WAITS).map(({ actor, since, holders }) => {
    const what = run.columns.Awaits[since] ?? run.op(since), name = run.columns.Name[since];
    return element("div", "entry", element("b", "", fullName(actor)),
      `${what}${name ? ` (${name})` : ""} at ${shortSite(run.site(since))}, since `, link(since, moment(run, since)),
      ...holders.flatMap(held => ["held by ", link(held, `${run.who(held)} since ${shortSite(run.site(held))}`)]));
  });
  byId("waits").hidden = waits.length === 0;
  byId("waits").replaceChildren(heading("Who waits for what", waits.length > MAX_WAITS ? `the latest ${MAX_WAITS} of ${waits.length}` : ""), ...entries);
}

function showCycle() {
  const cycle = (data.Cycle ?? []).map(i => data.Waits[i]);
  byId("cycle").hidden = cycle.length === 0 || cycle.length > MAX_RING;
  if (!byId("cycle").hidden) byId("cycle").replaceChildren(heading("Wait cycle at the end"), ring(cycle));
}
