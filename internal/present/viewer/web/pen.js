
let theme;

function readTheme() {
  const style = getComputedStyle(document.documentElement);
  const names = ["sans", "mono", "page", "panel", "rule", "text", "muted", "accent", "selected", "hit", "failed", "passed", "preempted", "fault", "lanes"];
  theme = Object.fromEntries(names.map(name => [name, style.getPropertyValue("--" + name).trim()]));
  theme.lanes = theme.lanes.split(/\s+/);
}

function fonts() { return { heading: `600 12px ${theme.sans}`, small: `11px ${theme.sans}`, mono: `11px ${theme.mono}` }; }

const ruler = document.createElement("canvas").getContext("2d");

function textWidth(text, font) {
  ruler.font = font;
  return ruler.measureText(text).width;
}

function laneColour(lane) { return theme.lanes[lane.colour % theme.lanes.length]; }

function tint(run, row) {
  if (run.op(row) === "fail") return theme.failed;
  if (run.isFault(row)) return theme.fault;
  return run.has(row, PREEMPTED) ? theme.preempted : undefined;
}

// A Pen draws shapes on a canvas, which it sizes for the screen's density.
class Pen {
  constructor(canvas, width, height) {
    const density = devicePixelRatio, w = Math.round(width * density), h = Math.round(height * density);
    if (canvas.width !== w || canvas.height !== h) Object.assign(canvas, { width: w, height: h });
    this.context = canvas.getContext("2d");
    this.context.setTransform(density, 0, 0, density, 0, 0);
    this.context.textBaseline = "middle";
  }

  // scoped undoes any change that draw makes to the clip or the transform.
  scoped(draw) {
    this.context.save();
    draw(this.context);
    this.context.restore();
  }

  box(x, y, width, height, colour, opacity = 1) {
    Object.assign(this.context, { fillStyle: colour, globalAlpha: opacity });
    this.context.fillRect(x, y, width, height);
    this.context.globalAlpha = 1;
  }

  shape(path, colour) {
    this.context.fillStyle = colour;
    this.context.fill(new Path2D(path));
  }

  line(x1, y1, x2, y2, colour, width, dash = []) {
    const { context } = this;
    Object.assign(context, { strokeStyle: colour, lineWidth: width });
    context.setLineDash(dash);
    context.beginPath();
    context.moveTo(x1, y1);
    context.lineTo(x2, y2);
    context.stroke();
  }

  arrow(x1, y1, x2, y2, colour, width) {
    this.line(x1, y1, x2, y2, colour, width);
    this.scoped(context => {
      context.translate(x2, y2);
      context.rotate(Math.atan2(y2 - y1, x2 - x1));
      this.shape("M-5 0L-14 -4L-14 4Z", colour);
    });
  }

  circle(x, y, radius, outline, fill) {
    const { context } = this;
    Object.assign(context, { strokeStyle: outline, fillStyle: fill ?? outline, lineWidth: 1.5 });
    context.setLineDash([]);
    context.beginPath();
    context.arc(x, y, radius, 0, 2 * Math.PI);
    if (fill) context.fill();
    context.stroke();
  }

  // fit shortens text to one line. It keeps the last few characters, which tell func#1 from func#2.
  fit(text, room, font, tail = 0) {
    text = text.slice(0, 200).replaceAll("\n", " ↵ ");
    const end = text.slice(text.length - tail);
    let cut = text;
    for (let kept = text.length - tail, width; kept > 0 && (width = textWidth(cut, font)) > room;) {
      kept = Math.min(Math.floor((kept * room) / width), kept - 1);
      cut = text.slice(0, kept) + "…" + end;
    }
    return cut;
  }

  // text returns the width that it took.
  text(text, x, y, room, colour, font, { align = "left", tail = 0 } = {}) {
    if (room < 16 || !text) return 0;
    text = this.fit(text, room, font, tail);
    Object.assign(this.context, { font, fillStyle: colour, textAlign: align });
    this.context.fillText(text, x, y);
    return textWidth(text, font);
  }
}
