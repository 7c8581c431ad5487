
const ROW = 26, GUTTER = 58, NARROW_LANE = 14, WIDE_LANE = 130, WIDEST_LANE = 300;
const MAX_SCROLL = 1e7; // browsers refuse much taller elements

// A Timeline shows a run with time going down and a lane per goroutine. Its
// canvas holds only what is on screen, so a frame costs the same in any run.
class Timeline {
  constructor(run, title, className, listener) {
    this.run = run;
    this.selected = -1;
    this.canvas = element("canvas");
    this.extent = element("div", "", this.canvas);
    this.scroller = element("div", "scroller", this.extent);
    this.minimap = element("canvas", "minimap");
    this.root = element("section", "timeline " + className, element("h2", "", title), this.scroller, this.minimap);
    this.canvas.setAttribute("role", "img");
    this.canvas.setAttribute("aria-label", `${title}: use the arrow keys to read its steps`);

    this.scroller.addEventListener("scroll", () => {
      this.invalidate();
      // A scroll that only follows the other timeline must not echo back to it.
      if (this.scroller.scrollTop !== this.followed) listener.scrolled(this);
      this.followed = undefined;
    });
    this.canvas.addEventListener("click", event => {
      const row = this.rowAt(event.offsetY);
      if (row !== undefined) listener.picked(this, row);
    });
    this.canvas.addEventListener("mousemove", event => { this.canvas.title = this.tip(event); });
    const scrub = event => {
      if (event.buttons & 1) this.scrollTo((event.offsetY / this.minimap.clientHeight) * run.length * ROW - this.height / 2);
    };
    this.minimap.addEventListener("pointerdown", event => { this.minimap.setPointerCapture(event.pointerId); scrub(event); });
    this.minimap.addEventListener("pointermove", scrub);
    new ResizeObserver(() => this.layout()).observe(this.scroller);
  }

  // layout gives few lanes room for their text, and packs many beside one column of it.
  layout() {
    // Runs side by side are laid out alike, so that their rows line up.
    const runs = [this.run, this.beside ?? this.run], lanes = Math.max(...runs.map(run => run.lanes.length), 1);
    this.width = this.scroller.clientWidth;
    this.height = this.scroller.clientHeight;
    if (this.width === 0) return;
    const room = this.width - GUTTER;
    this.wide = room / lanes >= WIDE_LANE;
    const labels = this.wide ? 0 : Math.min(460, room * 0.55);
    this.laneWidth = this.wide ? Math.min(room / lanes, WIDEST_LANE) : Math.max(NARROW_LANE, Math.min((room - labels) / lanes, 24));
    this.lanesEnd = Math.min(GUTTER + lanes * this.laneWidth, this.width - labels);
    this.head = (this.wide ? 30 : 104) + (runs.some(run => run.hasNodes) ? 22 : 0);

    const overflow = Math.max(this.head + (this.run.length + 1) * ROW - this.height, 0);
    this.scale = Math.max(overflow / MAX_SCROLL, 1);
    this.extent.style.height = `${this.height + overflow / this.scale}px`;
    this.extent.style.width = `${Math.floor(this.width + Math.max(GUTTER + lanes * this.laneWidth - this.lanesEnd, 0))}px`;
    this.canvas.style.width = `${this.width}px`;
    this.canvas.style.height = `${this.height}px`;
    this.overview = undefined;
    this.invalidate();
  }

  get fits() { return this.run.lanes.length * this.laneWidth <= this.lanesEnd - GUTTER + 1; }
  get top() { return this.scroller.scrollTop * this.scale; }
  get pageRows() { return Math.max(Math.floor((this.height - this.head) / ROW) - 1, 1); }
  scrollTo(top) { this.scroller.scrollTop = top / this.scale; }

  follow(other) {
    const before = this.scroller.scrollTop;
    this.scrollTo(other.top);
    if (this.scroller.scrollTop !== before) this.followed = this.scroller.scrollTop;
  }

  rowAt(y) {
    const row = Math.floor((y - this.head + this.top) / ROW);
    return y >= this.head && row < this.run.length ? row : undefined;
  }

  tip({ offsetX, offsetY }) {
    const row = this.rowAt(offsetY);
    if (row !== undefined) return `${this.run.who(row)} ${this.run.what(row)} ${shortSite(this.run.site(row))}`.trim();
    const lane = this.run.lanes[Math.floor((offsetX - GUTTER + this.scroller.scrollLeft) / this.laneWidth)];
    return lane && offsetY < this.head ? this.run.who(lane.rows[0]) : "";
  }

  // reveal scrolls a near row just into view, and centres a far one.
  reveal(row) {
    const y = row * ROW - this.top, room = this.height - this.head;
    if (y < -2 * ROW || y > room + ROW) this.scrollTo(row * ROW - room / 2);
    else if (y < ROW) this.scrollTo((row - 1) * ROW);
    else if (y > room - 2 * ROW) this.scrollTo((row + 2) * ROW - room);

    const lane = this.run.laneOf[row], span = this.lanesEnd - GUTTER;
    const x = lane && lane.index * this.laneWidth - this.scroller.scrollLeft;
    if (x < 0 || x + this.laneWidth > span + 1) this.scroller.scrollLeft = lane.index * this.laneWidth - span / 2;
  }

  invalidate() {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = undefined;
      if (this.width > 0) new Painter(this).paint();
    });
  }
}
