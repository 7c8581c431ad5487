
const LOG_WINDOW = 15, MAX_WAITS = 50, MAX_RING = 8, MAX_LINKS = 20;

// showPanel describes a row. Each link in it calls pick with another row, and keeps the focus if it is still there afterwards.
// keep is given the goroutines to narrow the view to.
function showPanel(run, row, title, { pick, keep }) {
  const focused = document.activeElement.dataset.link;
  const link = section => (to, text) => {
    const made = button("link", text, () => pick(to));
    made.dataset.link = `${section} ${to}`;
    return made;
  };
  showStep(run, row, title, link("step"));
  showSource(run, row);
  showWaits(run, row, link("wait"), keep);
  showLogs(run, row, link("log"));
  scrollPanel();
  if (focused) (document.querySelector(`[data-link="${focused}"]`) ?? document.querySelector("aside [data-link]"))?.focus();
}

// scrollPanel brings the selected line and the latest log into view. Their boxes must have their sizes.
function scrollPanel() {
  centreSource();
  const list = document.querySelector("#logs .list"), latest = [...list?.querySelectorAll(".entry:not(.later)") ?? []].at(-1);
  if (latest) list.scrollTop = Math.min(latest.offsetTop, latest.offsetTop + latest.offsetHeight - list.clientHeight * 0.8);
}

function moment(run, row) { return `step ${run.columns.N[row]}, ${run.time(row)}`; }

function showStep(run, row, title, link) {
  const { columns } = run, site = run.site(row), goroutine = columns.Goroutines?.[run.actorOf[row]?.goroutine];
  const object = columns.Object[row], messages = run.messagesAt.get(row) ?? [], losses = run.lossesAt.get(row) ?? [];
  const who = to => `${run.who(to)} at ${moment(run, to)}`, what = to => `${run.what(to).split("\n")[0]}, step ${columns.N[to]}`;
  const links = (rows, words) => {
    const others = [...new Set(rows)].filter(to => to >= 0 && to !== row), more = others.length - MAX_LINKS;
    return others.length > 0 && element("div", "links", ...others.slice(0, MAX_LINKS).map(to => link(to, words(to))), more > 0 ? `and ${more} more` : "");
  };
  const reads = messages.some(message => message.Read === row), message = reads ? {} : messages[0] ?? {};
  const acknowledgements = losses.map(loss => run.messageAt(loss.Reply)).filter(Boolean);
  const troubles = run.outages.filter(outage => outage.From <= row && row < outage.To).map(outage => `${outage.Node} is ${outage.State}`);
  const facts = [
    ["lost", links(losses.map(loss => loss.Change), what)],
    ["lost to", links(losses.map(loss => loss.Fault), what)],
    ["request", links([message, ...acknowledgements].map(each => each.Request), what)],
    ["reply", links([...run.replies.get(message.Sent) ?? [], ...acknowledgements.map(each => each.Sent)], what)],
    ["reads", reads && links(messages.map(each => each.Sent), what)],
    ["goroutine", run.who(row) + (goroutine?.Created.File ? `, started at ${shortSite(goroutine.Created)}` : "")],
    ["in", !run.isFault(row) && site?.Func.slice(site.Func.lastIndexOf("/") + 1)],
    ["library", shortSite(columns.Sites?.[columns.Inside[row]])],
    ["object", object && `#${object}, used by ${run.objects.get(object).length} of this run's steps`],
    ["preempted", run.has(row, PREEMPTED) && `before ${shortSite(run.nextSite(row)) || "its next step"}`],
    ["woken by", links([columns.Waker[row]], who)],
    ["sent by", links([message.Sent], who)],
    ["reaches", links([message.Delivered], who)],
    ["read by", links([message.Read], who)],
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
  byId("logs").hidden = entries.length === 0;
  byId("logs").replaceChildren(heading("Logs and draws", range), element("div", "list", ...entries));
}

function showWaits(run, row, link, keep) {
  const waits = waitsAt(run, row);
  const entries = waits.slice(0, MAX_WAITS).map(({ actor, since, holders, inVain }) => {
    const name = button("link name", fullName(actor), () => keep([actor, ...holders.map(held => run.actorOf[held])], since));
    name.title = "Keep to this goroutine, and to those that it waits for";
    const site = shortSite(run.site(since));
    return element("div", "entry" + (inVain ? " vain" : ""), name,
      ` ${inVain ? "waited in vain" : "waits"} ${describeWait(run, since)}${site && " at " + site}, since `, link(since, moment(run, since)),
      ...holders.flatMap(held => ["; held by ", link(held, `${run.who(held)} since ${shortSite(run.site(held))}`)]));
  });
  byId("waits").hidden = waits.length === 0;
  byId("waits").replaceChildren(
    heading("Who waits for what", waits.length > MAX_WAITS ? `${MAX_WAITS} of ${waits.length}` : String(waits.length)), element("div", "list", ...entries));
}

function showCycle() {
  const cycle = (data.Cycle ?? []).map(i => data.Waits[i]);
  byId("cycle").hidden = cycle.length === 0 || cycle.length > MAX_RING;
  if (!byId("cycle").hidden) byId("cycle").replaceChildren(heading("Wait cycle at the end"), ring(cycle));
}
