
// waitsAt lists the goroutines that are blocked once a row has happened, the latest first.
function waitsAt(run, row) {
  const waits = [];
  for (const actor of run.actors.values()) {
    let i = lowerBound(actor.rows, row + 1) - 1;
    while (i >= 0 && !run.isStep(actor.rows[i]) && !run.has(actor.rows[i], BLOCKED)) i--;
    const since = actor.rows[i];
    if (i >= 0 && run.has(since, BLOCKED) && !crashedBetween(run, actor.node, since, row)) waits.push({ actor, since });
  }
  for (const wait of waits) wait.holders = holders(run, wait.since, row).filter(held => !waits.some(other => other.since === held));
  return waits.sort((a, b) => b.since - a.since);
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
