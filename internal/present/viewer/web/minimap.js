
const MINIMAP_WIDTH = 14, TICK_REACH = 4;

// A Minimap shows where in the whole run the marks, the search hits and the screen are.
class Minimap {
  constructor(view, pick) {
    this.view = view;
    this.canvas = element("canvas", "minimap");
    this.canvas.addEventListener("pointerdown", event => {
      this.canvas.setPointerCapture(event.pointerId);
      const distance = y => Math.abs(y + 1 - event.offsetY);
      const [nearest] = [...this.ticks.keys()].filter(y => distance(y) <= TICK_REACH).sort((a, b) => distance(a) - distance(b));
      if (nearest === undefined) this.scrub(event);
      else pick(this.ticks.get(nearest));
    });
    this.canvas.addEventListener("pointermove", event => { if (event.buttons & 1) this.scrub(event); });
  }

  get span() { return this.view.height - this.view.head - 3; }
  y(row) { return Math.floor(this.view.head + (lowerBound(this.view.rows, row) / this.view.rows.length) * this.span); }

  scrub({ offsetY }) {
    const { view } = this;
    view.scrollTo(((offsetY - view.head) / this.span) * view.rows.length * ROW - (view.height - view.head) / 2);
  }

  // layout finds the row that each line of pixels stands for. Marks win over hits, and the failure over both.
  layout() {
    const { view } = this, { run } = view;
    const rows = view.rows.length > view.pageRows ? [...run.hits, ...run.marks, run.failure] : [];
    this.ticks = new Map(rows.filter(row => view.shows(row)).map(row => [this.y(row), row]));
  }

  paint(onScreen) {
    const { view } = this, pen = new Pen(this.canvas, MINIMAP_WIDTH, view.height);
    pen.box(0, 0, MINIMAP_WIDTH, view.height, theme.page);
    if (view.rows.length <= view.pageRows) return;
    pen.box(0, view.head, MINIMAP_WIDTH, view.height, theme.panel);
    pen.box(0, this.y(onScreen[0]), MINIMAP_WIDTH, Math.max(this.y(onScreen.at(-1)) - this.y(onScreen[0]), 4), theme.rule);
    for (const [y, row] of this.ticks) pen.box(3, y, MINIMAP_WIDTH - 6, 2, tint(view.run, row) ?? theme.accent);
  }
}
