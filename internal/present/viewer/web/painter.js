
let theme;

function readTheme() {
  const style = getComputedStyle(document.documentElement);
  const names = ["sans", "mono", "page", "panel", "rule", "text", "muted", "accent", "selected", "hit", "failed", "passed", "preempted", "fault", "lanes"];
  theme = Object.fromEntries(names.map(name => [name, style.getPropertyValue("--" + name).trim()]));
  theme.lanes = theme.lanes.split(/\s+/);
}

function laneColour(lane) { return theme.lanes[lane.colour % theme.lanes.length]; }

// surface sizes a canvas for the screen's density and returns its context.
function surface(canvas, width, height) {
  const density = devicePixelRatio, w = Math.round(width * density), h = Math.round(height * density);
  if (canvas.width !== w || canvas.height !== h) Object.assign(canvas, { width: w, height: h });
  const pen = canvas.getContext("2d");
  pen.setTransform(density, 0, 0, density, 0, 0);
  pen.textBaseline = "middle";
  return pen;
}

// A Painter draws one frame of a timeline.
class Painter {
  constructor(view) {
    this.view = view;
    this.run = view.run;
    this.pen = surface(view.canvas, view.width, view.height);
    this.top = view.top;
    this.left = view.scroller.scrollLeft;
    this.first = Math.floor(this.top / ROW);
    this.last = Math.min(Math.ceil((this.top + view.height - view.head) / ROW), this.run.length - 1);
    const firstLane = Math.floor(this.left / view.laneWidth);
    this.lanes = this.run.lanes.slice(firstLane, firstLane + Math.ceil((view.lanesEnd - GUTTER) / view.laneWidth) + 1);
  }

  x(lane) { return GUTTER + lane.index * this.view.laneWidth - this.left + (this.view.wide ? 12 : this.view.laneWidth / 2); }
  y(row) { return this.view.head + (row + 0.5) * ROW - this.top; }

  paint() {
    const { view } = this;
    this.box(0, 0, view.width, view.height, theme.page);
    this.eachRow(row => this.background(row));
    this.withinLanes(() => {
      this.lanes.forEach(lane => this.lifeline(lane));
      this.arrows();
      this.eachRow(row => this.dot(row));
    });
    this.eachRow(row => this.label(row));
    this.divergence();
    this.box(0, 0, view.width, view.head, theme.page);
    this.box(0, view.head - 1, view.width, 1, theme.rule);
    this.text("step", GUTTER - 12, view.head - 15, GUTTER, theme.muted, `11px ${theme.sans}`, "right");
    this.withinLanes(() => this.heads());
    this.minimap();
  }

  eachRow(draw) { for (let row = this.first; row <= this.last; row++) draw(row); }

  withinLanes(draw) {
    this.pen.save();
    this.pen.beginPath();
    this.pen.rect(GUTTER, 0, this.view.lanesEnd - GUTTER, this.view.height);
    this.pen.clip();
    draw();
    this.pen.restore();
  }

  box(x, y, width, height, colour) {
    this.pen.fillStyle = colour;
    this.pen.fillRect(x, y, width, height);
  }

  line(x1, y1, x2, y2, colour, width, dash = []) {
    Object.assign(this.pen, { strokeStyle: colour, lineWidth: width });
    this.pen.setLineDash(dash);
    this.pen.beginPath();
    this.pen.moveTo(x1, y1);
    this.pen.lineTo(x2, y2);
    this.pen.stroke();
  }

  // text draws one line, cut to fit, and returns the width it took.
  text(text, x, y, room, colour, font, align = "left") {
    if (room < 16 || !text) return 0;
    Object.assign(this.pen, { font, fillStyle: colour, textAlign: align });
    text = text.slice(0, 200).replaceAll("\n", " ↵ ");
    let width = this.pen.measureText(text).width;
    while (width > room && text.length > 2) {
      text = text.slice(0, Math.max(Math.min(Math.floor((text.length * room) / width), text.length - 1) - 1, 1)) + "…";
      width = this.pen.measureText(text).width;
    }
    this.pen.fillText(text, x, y);
    return width;
  }

  tint(row) {
    const op = this.run.op(row);
    if (op === "fail") return theme.failed;
    if (op === "fault" || op === "stall") return theme.fault;
    return this.run.preempted(row) ? theme.preempted : undefined;
  }

  background(row) {
    const y = this.y(row) - ROW / 2, tint = this.tint(row);
    this.backdrop(row, 0, this.view.width, ROW);
    if (tint || row === this.view.selected) this.box(0, y, 3, ROW, tint ?? theme.accent);
  }

  // backdrop paints part of a row in the row's colour.
  backdrop(row, x, width, height) {
    const { run } = this, tint = this.tint(row), fill = colour => this.box(x, this.y(row) - height / 2, width, height, colour);
    if (row === this.view.selected) return fill(theme.selected);
    if (run.hits[lowerBound(run.hits, row)] === row) return fill(theme.hit);
    fill(run.laneOf[row] || tint ? theme.page : theme.panel);
    if (!tint) return;
    this.pen.globalAlpha = 0.1;
    fill(tint);
    this.pen.globalAlpha = 1;
  }

  // lifeline is solid while a goroutine runs, dotted while it waits, and dashed while it is preempted.
  lifeline(lane) {
    const { run } = this, x = this.x(lane);
    for (let i = Math.max(lowerBound(lane.rows, this.first) - 1, 0); lane.rows[i] <= this.last; i++) {
      const row = lane.rows[i], stopped = run.blocked(row) || run.preempted(row);
      const next = lane.rows[i + 1] ?? (stopped ? run.length - 0.5 : row);
      const from = Math.max(this.y(row), 0), to = Math.min(this.y(next), this.view.height);
      if (to <= from) continue;
      if (run.preempted(row)) this.line(x, from, x, to, theme.preempted, 2, [5, 4]);
      else if (run.blocked(row)) this.line(x, from, x, to, theme.muted, 1, [1, 3]);
      else if (next === row + 1) this.line(x, from, x, to, laneColour(lane), 2);
      else this.line(x, from, x, to, theme.rule, 1);
    }
  }

  arrows() {
    const { run, pen } = this, visible = row => row >= this.first && row <= this.last;
    for (const [from, to] of run.arrows) {
      if (!visible(from) && !visible(to)) continue;
      const x1 = this.x(run.laneOf[from]), y1 = this.y(from), x2 = this.x(run.laneOf[to]), y2 = this.y(to);
      const chosen = from === this.view.selected || to === this.view.selected;
      const colour = chosen ? theme.text : laneColour(run.laneOf[from]);
      this.line(x1, y1, x2, y2, colour, chosen ? 2 : 1);
      pen.save();
      pen.translate(x2, y2);
      pen.rotate(Math.atan2(y2 - y1, x2 - x1));
      pen.fillStyle = colour;
      pen.fill(new Path2D("M-5 0L-14 -4L-14 4Z"));
      pen.restore();
    }
  }

  dot(row) {
    const { run, pen } = this, lane = run.laneOf[row];
    if (!lane) return;
    const x = this.x(lane), y = this.y(row), tint = this.tint(row), colour = tint ?? laneColour(lane);
    const circle = radius => { pen.beginPath(); pen.arc(x, y, radius, 0, 2 * Math.PI); };
    pen.setLineDash([]);
    Object.assign(pen, { fillStyle: run.blocked(row) ? theme.page : colour, strokeStyle: colour, lineWidth: 1.5 });
    if (tint && !run.isStep(row)) pen.fill(new Path2D(`M${x} ${y - 7}l7 7l-7 7l-7 -7Z`));
    else {
      circle(run.isStep(row) ? 3.5 : 2);
      pen.fill();
      pen.stroke();
    }
    // A ring marks each step on the selected step's lock, channel or variable.
    const object = run.columns.Object[row];
    if (object && object === run.columns.Object[this.view.selected]) {
      pen.strokeStyle = theme.text;
      circle(7.5);
      pen.stroke();
    }
  }

  label(row) {
    const { run, view } = this, lane = run.laneOf[row], y = this.y(row), tint = this.tint(row);
    if (run.isStep(row)) this.text(String(run.columns.N[row]), GUTTER - 12, y, GUTTER - 12, theme.muted, `11px ${theme.mono}`, "right");
    let x = !view.wide ? view.lanesEnd + 10 : lane ? this.x(lane) + 14 : GUTTER + 26;
    const end = view.width - 6;
    const put = (text, colour, font, keep = 0) => {
      this.pen.font = font;
      // In wide lanes, text runs across the lines of other lanes.
      if (view.wide) this.backdrop(row, x, Math.min(this.pen.measureText(text.slice(0, 200)).width, end - x), 16);
      const width = this.text(text, x, y, end - x - keep, colour, font);
      if (width) x += width + 8;
    };
    const quiet = !run.isStep(row) || ["resume", "start"].includes(run.op(row));
    if (lane && !view.wide) put(run.who(row), laneColour(lane), `600 12px ${theme.sans}`, (end - x) * 0.6);
    put(run.what(row), tint ?? (quiet ? theme.muted : theme.text), `${tint ? 600 : 400} 12.5px ${theme.sans}`);
    put(shortSite(run.site(row)), theme.muted, `11px ${theme.mono}`);
    if (!run.preempted(row)) return;
    // The tag goes wherever the row has room for it.
    const font = `600 11px ${theme.sans}`;
    if (end - x > 70) this.text("preempted", x, y, 70, theme.preempted, font);
    else if (view.wide && this.x(lane) > GUTTER + 90) this.text("preempted", this.x(lane) - 14, y, 70, theme.preempted, font, "right");
  }

  divergence() {
    const row = data.Divergence, { view } = this;
    if (!view.beside || row < this.first || row > this.last + 1) return;
    const y = this.y(row) - ROW / 2;
    this.line(0, y, view.width, y, theme.accent, 1, [4, 3]);
    this.box(view.width - 80, y, 80, 14, theme.accent);
    this.text("the runs part", view.width - 40, y + 7, 80, theme.page, `600 10.5px ${theme.sans}`, "center");
  }

  heads() {
    const { view, pen } = this, font = `600 12px ${theme.sans}`;
    this.lanes.forEach((lane, i) => {
      const start = GUTTER + lane.index * view.laneWidth - this.left;
      if (this.run.hasNodes && this.lanes[i - 1]?.node !== lane.node) {
        const count = this.lanes.filter(other => other.node === lane.node).length;
        const from = Math.max(start, GUTTER) + 2, width = start + count * view.laneWidth - 2 - from;
        this.box(from, 20, width, 2, laneColour(lane));
        this.text(lane.node || "test", from, 11, width, laneColour(lane), font);
      }
      if (view.wide) {
        this.text(lane.name, start + 6, view.head - 15, view.laneWidth - 12, laneColour(lane), font);
        return;
      }
      pen.save();
      pen.translate(this.x(lane), view.head - 7);
      pen.rotate(-Math.PI / 2);
      this.text(lane.name, 0, 0, 92, laneColour(lane), `11px ${theme.sans}`);
      pen.restore();
    });
  }

  // minimap shows where in the whole run the marks, the search hits and the screen are.
  minimap() {
    const { view, run } = this, width = 14, height = view.height;
    const at = row => Math.floor(view.head + (row / Math.max(run.length, view.pageRows + 1)) * (height - view.head - 3));
    if (view.overview?.hits !== run.hits) {
      const ticks = new Map(run.hits.map(row => [at(row), theme.accent]));
      for (const row of run.marks) if (!ticks.has(at(row))) ticks.set(at(row), this.tint(row));
      if (run.failure >= 0) ticks.set(at(run.failure), theme.failed);
      view.overview = { hits: run.hits, ticks };
    }
    this.pen = surface(view.minimap, width, height);
    this.box(0, 0, width, height, theme.page);
    if (run.length <= view.pageRows) return;
    this.box(0, view.head, width, height, theme.panel);
    this.box(0, at(this.first), width, Math.max(at(this.last) - at(this.first), 4), theme.rule);
    for (const [y, colour] of view.overview.ticks) this.box(3, y, width - 6, 2, colour);
  }
}
