
// waitsAt lists the goroutines that are blocked once a row has happened. Those that the failure is about come
// first, then those that wait in the program's own code, the latest first.
function waitsAt(run, row) {
  const waits = [];
  for (const actor of run.actors.values()) {
    let i = lowerBound(actor.rows, row + 1) - 1;
    while (i >= 0 && !run.isStep(actor.rows[i]) && !run.has(actor.rows[i], BLOCKED)) i--;
    const since = actor.rows[i];
    if (i >= 0 && run.has(since, BLOCKED) && !crashedBetween(run, actor.node, since, row)) waits.push({ actor, since });
  }
  for (const wait of waits) wait.holders = holders(run, wait.since, row).filter(held => !waits.some(other => other.since === held));
  const { TimedOut } = run.columns, blamed = (data.Waits ?? []).map(wait => wait.Goroutine);
  if (row === run.failure && TimedOut >= 0) waits.push({ actor: run.actorOf[TimedOut], since: TimedOut, holders: [], inVain: true });
  const rank = ({ actor, since }) => since === TimedOut ? 0 : run.columns === data.Run && blamed.includes(actor.goroutine) ? 1 : run.site(since)?.File ? 2 : 3;
  return waits.sort((a, b) => rank(a) - rank(b) || b.since - a.since);
}

// The words for the runtime's own kinds of wait, with and without a name from the source.
const WAIT_WORDS = new Map([
  ["chan receive", ["to receive from", "to receive from a channel"]],
  ["chan send", ["to send on", "to send on a channel"]],
  ["select", ["in a select on", "in a select"]],
  ["select (no cases)", ["", "in an empty select"]],
  ["chan receive (nil chan)", ["to receive from the nil channel", "to receive from a nil channel"]],
  ["chan send (nil chan)", ["to send on the nil channel", "to send on a nil channel"]],
  ["sleep", ["", "for a sleep to end"]],
  ["lock", ["for the lock", "for a lock"]],
  ["sync.WaitGroup.Wait", ["for the WaitGroup", "for a WaitGroup"]],
  ["sync.Cond.Wait", ["for a signal on", "for a Cond's signal"]],
]);

// describeWait returns what follows "waits".
function describeWait(run, row) {
  const kind = run.columns.Awaits[row] ?? run.op(row), name = run.columns.Name[row];
  const [named, bare] = WAIT_WORDS.get(kind) ?? [`for ${kind} on`, `for ${kind}`];
  return name && named ? `${named} ${name}` : bare;
}

function crashedBetween(run, node, from, to) {
  return run.outages.some(outage => outage.Node === node && outage.State === "down" && outage.From > from && outage.From <= to);
}

// holders returns the rows, up to last, that asked for the lock which a row waits for and have not let it go.
function holders(run, waiting, last) {
  if (!run.traits(waiting).Locks) return [];
  const held = [];
  for (const row of run.objects.get(run.columns.Object[waiting]) ?? []) {
    if (row > last) break;
    const { Locks, Tries, Releases } = run.traits(row);
    if (Releases) {
      const own = held.findIndex(taken => run.actorOf[taken] === run.actorOf[row]);
      if (own >= 0) held.splice(own, 1);
    } else if (Locks && !Tries) held.push(row);
  }
  return held;
}
