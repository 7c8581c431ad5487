
const ROW = 26, GUTTER = 74, NODE_HEADING = 22, NARROW_LANE = 14, FOLDED_LANE = 72, WIDE_LANE = 230, WIDEST_LANE = 300;
const PACKED_LANE = 24, WIDEST_HEADING = 160;
const MAX_SCROLL = 1e7; // browsers refuse much taller elements

// A Timeline shows a run with time going down and a lane per goroutine or folded node.
// Its canvas holds only what is on screen, so a frame costs the same in any run.
class Timeline {
  constructor(run, filter, title, className, listener) {
    Object.assign(this, { run, filter, selected: -1, rows: [], length: 0, lanes: new Map(), starts: [0] });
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

  // Runs side by side are given the same length, so that each can scroll as far as the other.
  show(rows, lanes, length) {
    Object.assign(this, { rows, lanes, length });
    this.layout();
  }

  // leastWidths returns what each lane needs if its own heading and its node's are to be read.
  leastWidths(lanes) {
    const { heading, small } = fonts(), ofNode = Map.groupBy(lanes, lane => lane.node);
    const own = this.allFolded ? textWidth(UNFOLD, small) + 6 : NARROW_LANE;
    const shared = node => this.filter.hasNodes ? Math.min(textWidth(nodeName(node), heading) + 8, WIDEST_HEADING) / ofNode.get(node).length : 0;
    return lanes.map(lane => Math.max(own, shared(lane.node)));
  }

  // layout gives few lanes room for their text, and packs many beside one column of it.
  layout() {
    this.width = this.scroller.clientWidth;
    this.height = this.scroller.clientHeight;
    if (this.width === 0) return;
    const room = this.width - GUTTER, lanes = [...this.lanes.values()], count = Math.max(lanes.length, 1);
    this.allFolded = lanes.every(lane => lane.folded);
    this.wide = !this.allFolded && room / count >= WIDE_LANE;
    const least = this.leastWidths(lanes), needed = least.reduce((sum, width) => sum + width, 0);
    const labels = this.wide ? 0 : Math.min(460, room * 0.7, this.allFolded ? Math.max(room - needed, room * 0.45) : Infinity);
    const spare = Math.max(room - labels - needed, 0) / count, most = this.wide ? WIDEST_LANE : this.allFolded ? FOLDED_LANE : PACKED_LANE;
    this.starts = [0]; // of each lane, and the end of the last
    for (const width of least) this.starts.push(this.starts.at(-1) + (this.wide ? Math.min(room / count, most) : Math.max(Math.min(width + spare, most), width)));
    this.lanesEnd = Math.min(GUTTER + this.starts.at(-1), this.width - labels);
    this.nameRoom = Math.min(7 * Math.max(...lanes.map(lane => lane.name.length), 3), 92);
    this.head = (this.wide || this.allFolded ? 30 : this.nameRoom + 12) + (this.filter.hasNodes ? NODE_HEADING : 0);

    const overflow = Math.max(this.head + (this.length + 1) * ROW - this.height, 0);
    this.scale = Math.max(overflow / MAX_SCROLL, 1);
    this.extent.style.height = `${this.height + overflow / this.scale}px`;
    this.extent.style.width = `${Math.floor(this.width + Math.max(GUTTER + this.starts.at(-1) - this.lanesEnd, 0))}px`;
    this.canvas.style.width = `${this.width}px`;
    this.canvas.style.height = `${this.height}px`;
    this.minimap.layout();
    this.invalidate();
  }

  get fits() { return this.starts.at(-1) <= this.lanesEnd - GUTTER + 1; }
  get top() { return this.scroller.scrollTop * this.scale; }
  get position() { return `${this.scroller.scrollLeft} ${this.scroller.scrollTop}`; }
  get pageRows() { return Math.max(Math.floor((this.height - this.head) / ROW) - 1, 1); }
  scrollTo(top) { this.scroller.scrollTop = top / this.scale; }
  widthOf(lane) { return this.starts[lane.index + 1] - this.starts[lane.index]; }
  indexAt(x) { return lowerBound(this.starts, x + 0.01) - 1; }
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
    return [...this.lanes.values()][this.indexAt(offsetX - GUTTER + this.scroller.scrollLeft)];
  }

  tip(event) {
    const row = this.rowAt(event.offsetY), lane = this.laneAt(event);
    if (row !== undefined) return `${this.run.who(row)} ${this.run.what(row)} ${shortSite(this.run.site(row))}`.trim();
    return !lane ? "" : lane.folded ? nodeName(lane.node) : fullName(lane);
  }

  // reveal scrolls a near row just into view, and centres a far one.
  reveal(row) {
    const place = lowerBound(this.rows, row), y = place * ROW - this.top, room = this.height - this.head;
    if (y < -2 * ROW || y > room + ROW) this.scrollTo(place * ROW - room / 2);
    else if (y < ROW) this.scrollTo((place - 1) * ROW);
    else if (y > room - 2 * ROW) this.scrollTo((place + 2) * ROW - room);

    const lane = this.laneOf(row), span = this.lanesEnd - GUTTER;
    if (!lane) return;
    const start = this.starts[lane.index], x = start - this.scroller.scrollLeft;
    if (x < 0 || x + this.widthOf(lane) > span + 1) this.scroller.scrollLeft = start + (this.widthOf(lane) - span) / 2;
  }

  invalidate() {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = undefined;
      if (this.width > 0) new Painter(this).paint();
    });
  }
}
