
// A row's flags. run.go has the same.
const BLOCKED = 1, PREEMPTED = 2, SWITCHED = 4, CAUSE = 8, DISK = 16;

// A Run indexes one trace. A row is a place in it: a step or an annotation.
// An actor is a goroutine, or a node's host, which receives its messages and suffers its faults.
class Run {
  constructor(columns) {
    for (const name of ["Before", "Inside", "Text", "Name", "Value", "Node", "Awaits", "Subjects", "Waker"]) columns[name] ??= {};
    this.columns = columns;
    this.length = columns.N?.length ?? 0;
    this.timeRows = Object.keys(columns.Time).map(Number);
    this.messages = (columns.Messages ?? []).filter(message => message.Sent >= 0 && message.Delivered >= 0);
    this.outages = columns.Outages ?? [];
    this.actors = new Map();
    this.actorOf = new Array(this.length);
    this.marks = []; // preemptions, faults and stalls
    this.logs = [];
    this.objects = new Map();
    this.failure = -1;
    this.hits = [];

    for (let row = 0; row < this.length; row++) {
      const op = this.op(row);
      this.place(row);
      if (this.has(row, PREEMPTED) || this.isFault(row)) this.marks.push(row);
      if (op === "log" || op === "draw") this.logs.push(row);
      if (op === "fail" && this.failure < 0) this.failure = row;
      if (columns.Object[row]) addTo(this.objects, columns.Object[row], row);
    }
    this.messageAt = new Map();
    for (const message of this.messages) {
      for (const row of [message.Sent, message.Delivered, message.Read]) if (!this.messageAt.has(row)) this.messageAt.set(row, message);
    }
  }

  place(row) {
    const { columns } = this, op = this.op(row);
    const host = op === "message delivered" ? columns.Node[row] ?? "" : columns.Subjects[row]?.[0];
    const index = host === undefined ? columns.Goroutine[row] : -1, goroutine = columns.Goroutines?.[index];
    const node = goroutine ? goroutine.Node : host ?? columns.Node[row];
    if (node === undefined) return;
    const name = goroutine?.Name ?? (node ? "host" : "world"), key = JSON.stringify([node, name]);
    if (!this.actors.has(key)) this.actors.set(key, { key, node, name, goroutine: index, rows: [] });
    this.actorOf[row] = this.actors.get(key);
    this.actorOf[row].rows.push(row);
  }

  traits(row) { return data.Ops[this.columns.Op[row]]; }
  op(row) { return this.traits(row).Name; }
  isStep(row) { return !this.traits(row).Annotates; }
  isFault(row) { return ["fault", "stall"].includes(this.op(row)); }
  has(row, flag) { return (this.columns.Flags[row] & flag) !== 0; }
  site(row) { return this.columns.Sites?.[this.columns.Site[row]]; }
  nextSite(row) { return this.columns.Sites?.[this.columns.Before[row]]; }
  time(row) { return duration(this.columns.Time[this.timeRows[lowerBound(this.timeRows, row + 1) - 1]]); }
  who(row) { return this.actorOf[row] ? fullName(this.actorOf[row]) : ""; }

  what(row) {
    const { Text, Name, Value } = this.columns, op = this.op(row);
    if (op === "time passes" || op === "stall") return `${op === "stall" ? "stall: " : ""}the clock reaches ${this.time(row)}`;
    const verb = { "message sent": "sent", "message delivered": "delivered", fail: "FAIL" }[op] ?? op;
    const action = this.traits(row).Calls && Text[row] ? Text[row] : [Name[row] ? `${verb} ${Name[row]}` : verb, Text[row] ?? Value[row]].filter(Boolean).join(": ");
    return action + (this.has(row, BLOCKED) ? ", waits" : "");
  }

  // otherEnd leads from a message to the step that reads it, and back.
  otherEnd(row) {
    const message = this.messageAt.get(row);
    if (!message) return undefined;
    const last = message.Read >= 0 ? message.Read : message.Delivered;
    return row === last ? message.Sent : last;
  }

  // rowOfStep returns the first row with that number, if there is one.
  rowOfStep(n) {
    const row = lowerBound(this.columns.N ?? [], n);
    return this.columns.N?.[row] === n ? row : undefined;
  }
}

function fullName({ node, name }) { return node && node !== name ? `${node}/${name}` : name; }
