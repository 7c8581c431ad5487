
const ROW = 26, GUTTER = 66, NODE_HEADING = 22, NARROW_LANE = 14, FOLDED_LANE = 72, WIDE_LANE = 230, WIDEST_LANE = 300;
const MAX_SCROLL = 1e7; // browsers refuse much taller elements

// A Timeline shows a run with time going down and a lane per goroutine or folded node.
// Its canvas holds only what is on screen, so a frame costs the same in any run.
class Timeline {
  constructor(run, filter, title, className, listener) {
    Object.assign(this, { run, filter, selected: -1, rows: [], lanes: new Map() });
    this.canvas = element("canvas");
    this.extent = element("div", "", this.canvas);
    this.scroller = element("div", "scroller", this.extent);
    this.minimap = new Minimap(this, row => listener.picked(this, row));
    this.root = element("section", "timeline " + className, element("h2", "", title), this.scroller, this.minimap.canvas);
    this.canvas.setAttribute("role", "img");
    this.canvas.setAttribute("aria-label", `${title}: use the arrow keys to read its steps`);

    this.scroller.addEventListener("scroll", () => {
      this.invalidate();
      // A scroll that only follows the other timeline must not echo back to it, nor one that a resize caused.
      if (this.position !== this.followed && (this.selected >= 0 || this.root.matches(":hover"))) listener.scrolled(this);
      this.followed = undefined;
    });
    this.canvas.addEventListener("click", event => {
      const row = this.rowAt(event.offsetY), lane = this.laneAt(event);
      if (row !== undefined) listener.picked(this, row);
      else if (lane?.folded || (lane && filter.hasNodes && event.offsetY < NODE_HEADING)) listener.pickedNode(lane.node);
      else if (lane) listener.pickedLane(lane.key);
    });
    this.canvas.addEventListener("mousemove", event => { this.canvas.title = this.tip(event); });
    new ResizeObserver(() => this.layout()).observe(this.scroller);
  }

  show(rows, lanes) {
    Object.assign(this, { rows, lanes });
    this.layout();
  }

  // layout gives few lanes room for their text, and packs many beside one column of it.
  layout() {
    this.width = this.scroller.clientWidth;
    this.height = this.scroller.clientHeight;
    if (this.width === 0) return;
    const room = this.width - GUTTER, lanes = Math.max(this.lanes.size, 1);
    this.allFolded = [...this.lanes.values()].every(lane => lane.folded);
    this.wide = !this.allFolded && room / lanes >= WIDE_LANE;
    const labels = this.wide ? 0 : Math.min(460, room * 0.7), packed = Math.min((room - labels) / lanes, this.allFolded ? FOLDED_LANE : 24);
    this.laneWidth = this.wide ? Math.min(room / lanes, WIDEST_LANE) : Math.max(NARROW_LANE, packed);
    this.lanesEnd = Math.min(GUTTER + lanes * this.laneWidth, this.width - labels);
    this.nameRoom = Math.min(7 * Math.max(...[...this.lanes.values()].map(lane => lane.name.length), 3), 92);
    this.head = (this.wide || this.allFolded ? 30 : this.nameRoom + 12) + (this.filter.hasNodes ? NODE_HEADING : 0);

    const overflow = Math.max(this.head + (this.rows.length + 1) * ROW - this.height, 0);
    this.scale = Math.max(overflow / MAX_SCROLL, 1);
    this.extent.style.height = `${this.height + overflow / this.scale}px`;
    this.extent.style.width = `${Math.floor(this.width + Math.max(GUTTER + lanes * this.laneWidth - this.lanesEnd, 0))}px`;
    this.canvas.style.width = `${this.width}px`;
    this.canvas.style.height = `${this.height}px`;
    this.minimap.layout();
    this.invalidate();
  }

  get fits() { return this.lanes.size * this.laneWidth <= this.lanesEnd - GUTTER + 1; }
  get top() { return this.scroller.scrollTop * this.scale; }
  get position() { return `${this.scroller.scrollLeft} ${this.scroller.scrollTop}`; }
  get pageRows() { return Math.max(Math.floor((this.height - this.head) / ROW) - 1, 1); }
  scrollTo(top) { this.scroller.scrollTop = top / this.scale; }
  shows(row) { return this.rows[lowerBound(this.rows, row)] === row; }
  laneOf(row) { return this.run.actorOf[row] && this.lanes.get(this.filter.laneKey(this.run.actorOf[row])); }

  // rowAfter counts only the rows that are shown, and stops at either end.
  rowAfter(count) { return this.rows[Math.max(Math.min(lowerBound(this.rows, this.selected) + count, this.rows.length - 1), 0)]; }

  follow(other) {
    const before = this.position;
    this.scrollTo(other.top);
    this.scroller.scrollLeft = other.scroller.scrollLeft;
    if (this.position !== before) this.followed = this.position;
  }

  rowAt(y) { return y < this.head ? undefined : this.rows[Math.floor((y - this.head + this.top) / ROW)]; }

  laneAt({ offsetX, offsetY }) {
    if (offsetY >= this.head || offsetX < GUTTER) return undefined;
    return [...this.lanes.values()][Math.floor((offsetX - GUTTER + this.scroller.scrollLeft) / this.laneWidth)];
  }

  tip(event) {
    const row = this.rowAt(event.offsetY), lane = this.laneAt(event);
    if (row !== undefined) return `${this.run.who(row)} ${this.run.what(row)} ${shortSite(this.run.site(row))}`.trim();
    return !lane ? "" : lane.folded ? lane.node : fullName(lane);
  }

  // reveal scrolls a near row just into view, and centres a far one.
  reveal(row) {
    const place = lowerBound(this.rows, row), y = place * ROW - this.top, room = this.height - this.head;
    if (y < -2 * ROW || y > room + ROW) this.scrollTo(place * ROW - room / 2);
    else if (y < ROW) this.scrollTo((place - 1) * ROW);
    else if (y > room - 2 * ROW) this.scrollTo((place + 2) * ROW - room);

    const lane = this.laneOf(row), span = this.lanesEnd - GUTTER;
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
