"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const BLOCKED = 1, PREEMPTED = 2;

// lowerBound returns the index of the first element of sorted that is not below value.
function lowerBound(sorted, value) {
  let low = 0, high = sorted.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

// neighbour returns the nearest of rows after row (direction 1) or before it (-1).
function neighbour(rows, row, direction) {
  return direction > 0 ? rows[lowerBound(rows, row + 1)] : rows[lowerBound(rows, row) - 1];
}

function shortSite(site) {
  return site?.File ? `${site.File.slice(site.File.lastIndexOf("/") + 1)}:${site.Line}` : "";
}

// element never parses its children, so a user's text stays text.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

// A Run indexes one trace. A row is a place in it: a step or an annotation.
class Run {
  constructor(columns) {
    this.columns = columns;
    this.length = columns.N?.length ?? 0;
    this.laneOf = new Array(this.length);
    this.timeRows = Object.keys(columns.Time).map(Number);
    this.marks = []; // preemptions, faults and stalls
    this.logs = [];
    this.objects = new Map();
    this.arrows = [];
    this.partner = new Map();
    this.failure = -1;
    this.hits = [];

    const lanes = new Map(), sent = new Map();
    for (let row = 0; row < this.length; row++) {
      const op = this.op(row), object = columns.Object[row], link = columns.Link[row];
      if (columns.Goroutine[row] >= 0 || columns.Node[row] || link) this.place(row, lanes);
      if (this.preempted(row) || op === "fault" || op === "stall") this.marks.push(row);
      if (op === "log" || op === "draw") this.logs.push(row);
      if (op === "fail" && this.failure < 0) this.failure = row;
      if (object) {
        if (!this.objects.has(object)) this.objects.set(object, []);
        this.objects.get(object).push(row);
      }
      if (link && op === "message sent") sent.set(link, row);
      else if (sent.has(link)) {
        this.arrows.push([sent.get(link), row]);
        this.partner.set(sent.get(link), row).set(row, sent.get(link));
      }
    }
    this.arrange([...lanes.values()]);
  }

  // place puts a row in its goroutine's lane, or in the lane for what befalls its node.
  place(row, lanes) {
    const index = this.columns.Goroutine[row], goroutine = this.columns.Goroutines?.[index];
    const node = goroutine ? goroutine.Node : this.columns.Node[row] ?? "";
    const key = goroutine ? index : "node " + node;
    if (!lanes.has(key)) {
      lanes.set(key, { goroutine: goroutine ? index : -1, name: goroutine?.Name ?? (node ? "host" : "world"), node, rows: [] });
    }
    this.laneOf[row] = lanes.get(key);
    this.laneOf[row].rows.push(row);
  }

  arrange(lanes) {
    const nodes = new Map([["", 0]]);
    for (const lane of lanes) if (!nodes.has(lane.node)) nodes.set(lane.node, nodes.size);
    const order = lane => (lane.goroutine < 0 && !lane.node ? Infinity : lane.goroutine);
    this.lanes = lanes.sort((a, b) => nodes.get(a.node) - nodes.get(b.node) || order(a) - order(b));
    this.hasNodes = nodes.size > 1;
    this.lanes.forEach((lane, index) => {
      lane.index = index;
      lane.colour = this.hasNodes ? nodes.get(lane.node) : Math.max(lane.goroutine, 0);
    });
  }

  op(row) { return data.Ops[this.columns.Op[row]]; }
  isStep(row) { return this.columns.Op[row] <= data.LastPoint; }
  blocked(row) { return (this.columns.Flags[row] & BLOCKED) !== 0; }
  preempted(row) { return (this.columns.Flags[row] & PREEMPTED) !== 0; }
  site(row) { return this.columns.Sites?.[this.columns.Site[row]]; }
  nextSite(row) { return this.columns.Sites?.[this.columns.Before[row]]; }
  time(row) { return this.columns.Time[this.timeRows[lowerBound(this.timeRows, row + 1) - 1]]; }

  who(row) {
    const lane = this.laneOf[row];
    return !lane ? "" : lane.node && lane.node !== lane.name ? `${lane.node}/${lane.name}` : lane.name;
  }

  what(row) {
    const op = this.op(row), text = this.columns.Text[row];
    if (op === "time passes" || op === "stall") return `${op === "stall" ? "stall: " : ""}the clock reaches ${this.time(row)}`;
    const verb = { "message sent": "sent", "message delivered": "delivered", fail: "FAIL" }[op] ?? op;
    return (text ? `${verb}: ${text}` : verb) + (this.blocked(row) ? ", waits" : "");
  }

  rowOfStep(n) { return Math.min(lowerBound(this.columns.N ?? [], n), this.length - 1); }

  // search sets hits to the rows that hold every word of query.
  search(query) {
    const words = query.toLowerCase().split(/\s+/).filter(Boolean);
    this.hits = [];
    if (words.length === 0) return;
    if (/^\d+$/.test(query) && this.columns.N?.[this.rowOfStep(Number(query))] === Number(query)) {
      this.hits = [this.rowOfStep(Number(query))];
      return;
    }
    this.haystack ??= this.describeRows();
    for (let row = 0; row < this.length; row++) {
      if (words.every(word => this.haystack[row].includes(word))) this.hits.push(row);
    }
  }

  describeRows() {
    const sites = (this.columns.Sites ?? []).map(site =>
      `${shortSite(site)} ${site.Func.slice(site.Func.lastIndexOf("/") + 1)} ${data.Source[site.File]?.[site.Line] ?? ""}`);
    return Array.from({ length: this.length }, (_, row) =>
      `${this.who(row)} ${this.what(row)} ${sites[this.columns.Site[row]] ?? ""} ${this.preempted(row) ? "preempted" : ""}`.toLowerCase());
  }
}
