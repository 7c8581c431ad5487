
const OVERVIEW_OPS = new Set(["message sent", "message delivered", "log", "draw"]);
const UNFOLD = "unfold ▸";

// A Filter says which lanes and rows are shown. Runs side by side share one, and so share their lanes.
// A folded node has one lane, with only its messages, faults, preemptions, logs and disk events.
class Filter {
  constructor(runs) {
    this.runs = runs;
    const actors = [...new Map(runs.flatMap(run => [...run.actors])).values()];
    this.nodes = [...new Set(["", ...actors.map(actor => actor.node)])];
    this.actors = actors.sort((a, b) => this.nodes.indexOf(a.node) - this.nodes.indexOf(b.node) || a.goroutine - b.goroutine);
    this.hasNodes = this.nodes.length > 1;
    this.folded = new Set(this.hasNodes ? this.nodes : []);
    this.chosen = new Set(); // of actors' keys. If it is empty, all are shown
    this.onlyCauses = false;
    this.onlyHits = false;
    this.comparing = false;
  }

  get narrowed() { return this.chosen.size > 0 || this.onlyCauses || this.onlyHits; }
  isFolded(node) { return this.folded.has(node) && !this.narrowed; }
  laneKey(actor) { return this.isFolded(actor.node) ? actor.node : actor.key; }

  clear() {
    this.chosen.clear();
    this.onlyCauses = this.onlyHits = false;
  }

  // Runs side by side show the same rows until they part, and so stay in line.
  shows(run, row) {
    return this.comparing && row < data.Divergence ? this.runs.some(each => this.wants(each, row)) : this.wants(run, row);
  }

  wants(run, row) {
    const actor = run.actorOf[row];
    if (this.onlyHits && run.hits[lowerBound(run.hits, row)] !== row) return false;
    if (row === run.failure || run.isFault(row)) return true;
    if (this.chosen.size > 0 && !this.chosen.has(actor?.key)) return false;
    if (run.has(row, PREEMPTED)) return true;
    if (this.onlyCauses) return run === this.runs[0] ? run.has(row, CAUSE) : row >= data.Divergence || this.runs[0].has(row, CAUSE);
    return !this.isFolded(actor?.node ?? "") || run.has(row, DISK) || OVERVIEW_OPS.has(run.op(row));
  }

  // apply returns the lanes, and the rows of each run that is shown. The pinned row of a run is shown in any case.
  apply(pinned) {
    const shared = this.comparing ? pinned.filter(row => row < data.Divergence) : [];
    const actors = new Set(), rows = this.runs.map((run, i) => {
      const shown = [], always = [pinned[i], ...shared], length = i === 0 || this.comparing ? run.length : 0;
      for (let row = 0; row < length; row++) {
        if (!always.includes(row) && !this.shows(run, row)) continue;
        shown.push(row);
        actors.add(run.actorOf[row]);
      }
      return shown;
    });
    const used = new Set([...actors].map(actor => actor?.key));
    const lanes = new Map();
    for (const actor of this.actors) {
      const key = this.laneKey(actor), folded = this.isFolded(actor.node);
      if (lanes.has(key) || (this.narrowed && !used.has(actor.key))) continue;
      const colour = this.hasNodes ? this.nodes.indexOf(actor.node) : Math.max(actor.goroutine, 0);
      lanes.set(key, { key, folded, colour, index: lanes.size, node: actor.node, name: folded ? UNFOLD : actor.name });
    }
    return { lanes, rows };
  }
}

function toggle(set, member) { if (!set.delete(member)) set.add(member); }
