
const NAME_TAIL = 6, TIME_DIGITS = 5;

// A Painter draws one frame of a timeline.
class Painter {
  constructor(view) {
    this.view = view;
    this.run = view.run;
    this.pen = new Pen(view.canvas, view.width, view.height);
    this.top = view.top;
    this.left = view.scroller.scrollLeft;
    this.rows = view.rows.slice(Math.floor(this.top / ROW), Math.ceil((this.top + view.height - view.head) / ROW) + 1);
    this.lanes = [...view.lanes.values()].slice(view.indexAt(this.left), view.indexAt(this.left + view.lanesEnd - GUTTER) + 1);
  }

  laneStart(lane) { return GUTTER + this.view.starts[lane.index] - this.left; }
  x(lane) { return this.laneStart(lane) + (this.view.wide ? 12 : this.view.widthOf(lane) / 2); }

  // A hidden row lies on the line between its neighbours.
  y(row) {
    const place = lowerBound(this.view.rows, row);
    return this.view.head + (place + (this.view.rows[place] === row ? 0.5 : 0)) * ROW - this.top;
  }

  crosses(from, to) { return from <= this.rows.at(-1) && to >= this.rows[0]; }

  paint() {
    const { view, pen } = this;
    pen.box(0, 0, view.width, view.height, theme.page);
    this.rows.forEach(row => this.background(row));
    this.withinLanes(() => {
      this.outages();
      this.lanes.forEach(lane => this.lifeline(lane));
      this.arrows();
      this.rows.forEach(row => this.dot(row));
    });
    this.rows.forEach(row => this.label(row));
    if (view.beside && data.Divergence >= 0) {
      const y = view.head + lowerBound(view.rows, data.Divergence) * ROW - this.top;
      pen.line(0, y, view.width, y, theme.accent, 2, [4, 3]);
    }
    pen.box(0, 0, view.width, view.head, theme.page);
    pen.box(0, view.head - 1, view.width, 1, theme.rule);
    pen.text(view.allFolded ? "time" : "step", GUTTER - 12, view.head - 15, GUTTER, theme.muted, fonts().small, { align: "right" });
    this.withinLanes(() => this.headings());
    view.minimap.paint(this.rows);
  }

  withinLanes(draw) {
    this.pen.scoped(context => {
      context.beginPath();
      context.rect(GUTTER, 0, this.view.lanesEnd - GUTTER, this.view.height);
      context.clip();
      draw();
    });
  }

  background(row) {
    const colour = tint(this.run, row);
    this.backdrop(row, 0, this.view.width, ROW);
    if (colour || row === this.view.selected) this.pen.box(0, this.y(row) - ROW / 2, 3, ROW, colour ?? theme.accent);
  }

  // backdrop paints part of a row in the row's colour.
  backdrop(row, x, width, height) {
    const { run } = this, colour = tint(run, row), fill = (...style) => this.pen.box(x, this.y(row) - height / 2, width, height, ...style);
    if (row === this.view.selected) return fill(theme.selected);
    if (run.hits[lowerBound(run.hits, row)] === row) return fill(theme.hit);
    fill(run.actorOf[row] || colour ? theme.page : theme.panel);
    if (colour) fill(colour, 0.1);
  }

  outages() {
    for (const { Lane, State, From, To } of this.run.outages) {
      if (!this.crosses(From, To)) continue;
      const from = Math.max(this.y(From), 0), height = Math.min(this.y(To), this.view.height) - from;
      const colour = State === "down" ? theme.muted : theme.fault;
      for (const lane of this.lanes) if (lane.node === Lane) this.pen.box(this.x(lane) - 6, from, 12, height, colour, 0.22);
    }
  }

  // lifeline is solid while a goroutine runs, dotted while it waits, and dashed while it is preempted.
  lifeline(lane) {
    const { run, pen, view } = this, x = this.x(lane), rows = run.actors.get(lane.key)?.rows ?? [];
    if (lane.folded) return pen.line(x, 0, x, view.height, theme.rule, 1);
    for (let i = Math.max(lowerBound(rows, this.rows[0]) - 1, 0); rows[i] <= this.rows.at(-1); i++) {
      const row = rows[i], next = rows[i + 1] ?? (run.has(row, BLOCKED | PREEMPTED) ? run.length : row);
      const from = Math.max(this.y(row), 0), to = Math.min(this.y(next), view.height);
      if (to <= from) continue;
      if (run.has(row, PREEMPTED)) pen.line(x, from, x, to, theme.preempted, 2, [5, 4]);
      else if (run.has(row, BLOCKED)) pen.line(x, from, x, to, theme.muted, 1, [1, 3]);
      else if (next === row + 1) pen.line(x, from, x, to, laneColour(lane), 2);
      else pen.line(x, from, x, to, theme.rule, 1);
    }
  }

  arrows() {
    const { run, view } = this, selected = run.messageAt(view.selected);
    for (const message of run.messages) {
      if (message.Delivered < 0 || !this.crosses(message.Sent, Math.max(message.Delivered, message.Read))) continue;
      const chosen = message === selected, legs = [[message.Sent, message.Delivered]];
      if (chosen && message.Read >= 0) legs.push([message.Delivered, message.Read]);
      for (const [from, to] of legs) {
        const start = this.crosses(from, to) && view.laneOf(from), end = start && view.laneOf(to);
        if (!end || !(chosen || view.shows(from) || view.shows(to))) continue;
        this.pen.arrow(this.x(start), this.y(from), this.x(end), this.y(to), chosen ? theme.text : laneColour(start), chosen ? 2 : 1);
      }
    }
  }

  dot(row) {
    const { run, pen } = this, lane = this.view.laneOf(row);
    if (!lane) return;
    const x = this.x(lane), y = this.y(row), marked = tint(run, row), colour = marked ?? laneColour(lane);
    if (marked && !run.isStep(row)) pen.shape(`M${x} ${y - 7}l7 7l-7 7l-7 -7Z`, colour);
    else if (run.has(row, DISK)) pen.box(x - 4, y - 4, 8, 8, run.isLost(row) ? theme.fault : colour);
    else pen.circle(x, y, run.isStep(row) ? 3.5 : 2, colour, run.has(row, BLOCKED) ? theme.page : colour);
    const object = run.columns.Object[row];
    if (object && object === run.columns.Object[this.view.selected]) pen.circle(x, y, 7.5, theme.text);
  }

  // label shortens what a row did before it gives up its line of source or the word "preempted".
  label(row) {
    const { run, view, pen } = this, lane = view.laneOf(row), y = this.y(row), marked = tint(run, row);
    const { mono, heading: bold } = fonts(), end = view.width - 6;
    pen.text(view.filter.isFolded(lane?.node ?? "") ? run.time(row, TIME_DIGITS) : run.isStep(row) ? String(run.columns.N[row]) : "",
      GUTTER - 8, y, GUTTER - 12, theme.muted, mono, { align: "right", tail: 2 });
    const site = shortSite(run.site(row)), tag = run.tag(row);
    let x = !view.wide ? view.lanesEnd + 10 : lane ? this.x(lane) + 14 : GUTTER + 26;
    const reserved = Math.min(textWidth(site, mono), (end - x) * 0.35) + textWidth(tag, bold) + 16;
    const put = (text, colour, font, room, tail) => {
      // In wide lanes, text runs across the lines of other lanes.
      if (view.wide) this.backdrop(row, x, Math.max(Math.min(textWidth(text.slice(0, 200), font), room), 0), 16);
      const width = pen.text(text, x, y, room, colour, font, { tail });
      if (width) x += width + 8;
    };
    const quiet = !run.isStep(row) || run.traits(row).Resumes;
    if (lane && !view.wide && !(lane.folded && !run.isStep(row) && run.messagesAt.has(row))) put(run.who(row), laneColour(lane), bold, (end - x - reserved) * 0.45, NAME_TAIL);
    put(run.what(row), marked ?? (quiet ? theme.muted : theme.text), `${marked ? 600 : 400} 12.5px ${theme.sans}`, end - x - reserved);
    put(site, theme.muted, mono, end - x - (tag ? textWidth(tag, bold) + 8 : 0), NAME_TAIL);
    put(tag, tag === "lost" ? theme.fault : theme.preempted, bold, Infinity);
  }

  headings() {
    const { view, pen } = this, { heading: font, small } = fonts();
    this.lanes.forEach((lane, i) => {
      const start = this.laneStart(lane), colour = laneColour(lane);
      if (view.filter.hasNodes && this.lanes[i - 1]?.node !== lane.node) {
        const last = this.lanes.findLast(other => other.node === lane.node);
        const from = Math.max(start, GUTTER) + 2, width = this.laneStart(last) + view.widthOf(last) - 2 - from;
        pen.box(from, NODE_HEADING - 2, width, 2, colour);
        pen.text(nodeName(lane.node), from, 11, width, colour, font, { tail: 2 });
      }
      if (view.wide || view.allFolded) {
        pen.text(lane.name, start + 2, view.head - 15, view.widthOf(lane) - 4, lane.folded ? theme.muted : colour, lane.folded ? small : font, { tail: NAME_TAIL });
        return;
      }
      pen.scoped(context => {
        context.translate(this.x(lane), view.head - 7);
        context.rotate(-Math.PI / 2);
        pen.text(lane.name, 0, 0, view.nameRoom, colour, small, { tail: NAME_TAIL });
      });
    });
  }
}
