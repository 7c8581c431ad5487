
// A row's flags. run.go has the same.
const BLOCKED = 1, PREEMPTED = 2, SWITCHED = 4, CAUSE = 8, DISK = 16;
const MAX_HOPS = 100;

// A Run indexes one trace. A row is a place in it: a step or an annotation.
// An actor is a goroutine, or a node's host, which receives its messages and suffers its faults.
class Run {
  constructor(columns) {
    for (const name of ["Before", "Inside", "Node", "Subjects", "Waker"]) columns[name] ??= {};
    for (const name of ["Text", "Name", "Value", "Awaits"]) columns[name] = (columns[name] ?? []).map(word => columns.Words[word] || undefined);
    this.columns = columns;
    this.length = columns.N?.length ?? 0;
    this.timeRows = Object.keys(columns.Time).map(Number);
    this.messages = (columns.Messages ?? []).filter(message => message.Sent >= 0);
    this.outages = columns.Outages ?? [];
    this.actors = new Map();
    this.actorOf = new Array(this.length);
    this.marks = []; // preemptions, faults and stalls
    this.logs = [];
    this.objects = new Map();
    this.failure = -1;
    this.hits = [];

    const known = new Map(); // actors, by goroutine or by host
    for (let row = 0; row < this.length; row++) {
      const op = this.op(row);
      this.place(row, known);
      if (this.has(row, PREEMPTED) || this.isFault(row)) this.marks.push(row);
      if (op === "log" || op === "draw") this.logs.push(row);
      if (op === "fail" && this.failure < 0) this.failure = row;
      if (columns.Object[row]) addTo(this.objects, columns.Object[row], row);
    }
    this.messagesAt = new Map(); // a step may read several
    this.replies = new Map(); // by the row of their request
    for (const message of this.messages) {
      for (const row of [message.Sent, message.Delivered, message.Read]) if (row >= 0) addTo(this.messagesAt, row, message);
      if (message.Request >= 0) addTo(this.replies, message.Request, message.Sent);
    }
    this.lossesAt = new Map();
    for (const loss of columns.Losses ?? []) {
      for (const row of [loss.Fault, loss.Change, loss.Reply]) if (row >= 0) addTo(this.lossesAt, row, loss);
    }
  }

  place(row, known) {
    const { columns } = this, index = columns.Goroutine[row];
    const host = this.op(row) === "message delivered" ? columns.Node[row] ?? "" : this.isFault(row) ? columns.Subjects[row]?.[0] : undefined;
    const who = host ?? (index >= 0 ? index : columns.Node[row]);
    if (who === undefined) return;
    if (!known.has(who)) {
      const goroutine = typeof who === "number" ? columns.Goroutines[who] : undefined;
      const node = goroutine?.Node ?? who, name = goroutine?.Name ?? "host", key = JSON.stringify([node, name]);
      if (!this.actors.has(key)) this.actors.set(key, { key, node, name, goroutine: goroutine ? who : -1, rows: [] });
      known.set(who, this.actors.get(key));
    }
    this.actorOf[row] = known.get(who);
    this.actorOf[row].rows.push(row);
  }

  traits(row) { return data.Ops[this.columns.Op[row]]; }
  op(row) { return this.traits(row).Name; }
  isStep(row) { return !this.traits(row).Annotates; }
  isFault(row) { return this.op(row) === "fault" || this.op(row) === "stall"; }
  isLost(row) { return this.lossesAt.get(row)?.some(loss => loss.Change === row) ?? false; }
  has(row, flag) { return (this.columns.Flags[row] & flag) !== 0; }
  site(row) { return this.columns.Sites?.[this.columns.Site[row]]; }
  nextSite(row) { return this.columns.Sites?.[this.columns.Before[row]]; }
  time(row, digits) { return duration(this.columns.Time[this.timeRows[lowerBound(this.timeRows, row + 1) - 1]], digits); }
  tag(row) { return this.has(row, PREEMPTED) ? "preempted" : this.has(row, SWITCHED) ? "forced turn" : this.isLost(row) ? "lost" : ""; }
  who(row) { return this.actorOf[row] ? fullName(this.actorOf[row]) : ""; }

  what(row) {
    const { Text, Name, Value } = this.columns, op = this.op(row);
    if (op === "time passes" || op === "stall") return `${op === "stall" ? "stall: " : ""}the clock reaches ${this.time(row)}`;
    const verb = { "message sent": "sent", "message delivered": "delivered", fail: "FAIL" }[op] ?? op;
    const action = this.traits(row).Calls && Text[row] ? Text[row] : [Name[row] ? `${verb} ${Name[row]}` : verb, Text[row] ?? Value[row]].filter(Boolean).join(": ");
    return action + (this.has(row, BLOCKED) ? ", waits" : "");
  }

  // messageAt returns one of a row's messages: that which was followed to it, if any was.
  messageAt(row) {
    const messages = this.messagesAt.get(row) ?? [];
    return messages.includes(this.followed) ? this.followed : messages[0];
  }

  // follow leads from a message to the step that reads it, and back.
  follow(row) {
    const message = this.followed = this.messageAt(row);
    if (!message) return undefined;
    const last = Math.max(message.Sent, message.Delivered, message.Read);
    return row === last ? message.Sent : last;
  }

  // nearestInSource returns the row itself or, for the library's own work, the program's step that led to it.
  nearestInSource(row) {
    for (let hops = 0; row >= 0 && hops < MAX_HOPS; hops++) {
      if (this.site(row)?.File) return row;
      const message = this.messagesAt.get(row)?.find(each => each.Delivered === row);
      row = message?.Sent ?? this.columns.Waker[row] ?? (this.actorOf[row]?.goroutine >= 0 ? neighbour(this.actorOf[row].rows, row, -1) : undefined);
    }
    return undefined;
  }

  // rowOfStep returns the first row with that number, if there is one.
  rowOfStep(n) {
    const row = lowerBound(this.columns.N ?? [], n);
    return this.columns.N?.[row] === n ? row : undefined;
  }
}

function fullName({ node, name }) { return node && node !== name ? `${node}/${name}` : name; }
