
const SOURCE_LINES = 8, LOG_WINDOW = 15, MAX_WAITS = 50, MAX_RING = 8;
const TOKENS = /(?<comment>\/\/.*)|(?<literal>"(?:\\.|[^"\\])*"|`[^`]*`|'(?:\\.|[^'\\])+'|\b\d[\w.]*)|(?<keyword>\b(?:break|case|chan|const|continue|default|defer|else|for|func|go|goto|if|import|interface|map|package|range|return|select|struct|switch|type|var)\b)/g;

function byId(id) { return document.getElementById(id); }
function heading(title, detail = "") { return element("h2", "", title, element("span", "", detail)); }

function entry(className, who, text, action) {
  const button = element("button", "entry " + className, element("b", "", who), text);
  button.addEventListener("click", action);
  return button;
}

function showStep(run, row, title) {
  const site = run.site(row), goroutine = run.columns.Goroutines?.[run.columns.Goroutine[row]];
  const object = run.columns.Object[row], partner = run.partner.get(row);
  const facts = [
    ["goroutine", run.who(row) + (goroutine?.Created.File ? `, started at ${shortSite(goroutine.Created)}` : "")],
    ["in", site?.Func.slice(site.Func.lastIndexOf("/") + 1)],
    ["object", object && `#${object}, used by ${run.objects.get(object).length} of this run's steps`],
    ["preempted", run.preempted(row) && `before ${shortSite(run.nextSite(row)) || "its next step"}`],
    ["message", partner !== undefined && `${partner > row ? "reaches" : "sent by"} ${run.who(partner)} at ${run.time(partner)}`],
    ["virtual time", run.time(row)],
  ];
  byId("step").replaceChildren(
    heading(`${run.isStep(row) ? "Step" : "After step"} ${run.columns.N[row]}`, title),
    element("p", "what", run.what(row)),
    element("dl", "", ...facts.filter(([, value]) => value).flatMap(([name, value]) => [element("dt", "", name), element("dd", "", value)])));
}

function highlight(line) {
  const parts = [];
  let end = 0;
  for (const match of line.matchAll(TOKENS)) {
    parts.push(line.slice(end, match.index), element("span", Object.keys(match.groups).find(name => match.groups[name]), match[0]));
    end = match.index + match[0].length;
  }
  return [...parts, line.slice(end)];
}

function showSource(run, row) {
  const site = run.site(row), next = run.nextSite(row), lines = data.Source[site?.File];
  const code = element("div", "code");
  for (let n = site?.Line - SOURCE_LINES; lines && n <= site.Line + SOURCE_LINES; n++) {
    if (lines[n] === undefined) continue;
    const mark = n === site.Line ? "here" : next?.File === site.File && next.Line === n ? "next" : "";
    code.append(element("div", mark, element("span", "number", n), ...highlight(lines[n])));
  }
  const missing = site?.File ? "This file could not be read." : "This step has no place in the source.";
  byId("source").replaceChildren(heading("Source", shortSite(site)), lines ? code : element("div", "muted", missing));
}

// showLogs lists the logs and draws nearest to row. Those still to come are grey.
function showLogs(run, row, pick) {
  const past = lowerBound(run.logs, row + 1), from = Math.max(past - LOG_WINDOW, 0);
  const entries = run.logs.slice(from, past + LOG_WINDOW).map(log =>
    entry(log === row ? "here" : log > row ? "later" : "", run.who(log), run.columns.Text[log] ?? "", () => pick(log)));
  const range = entries.length < run.logs.length ? `${from + 1} to ${from + entries.length} of ${run.logs.length}` : "";
  byId("logs").replaceChildren(heading("Logs and draws", range), ...(entries.length ? entries : [element("div", "muted", "None.")]));
}

function showWaits(run, pick) {
  if (!data.Waits?.length) return;
  const cycle = (data.Cycle ?? []).map(i => data.Waits[i]);
  const waits = [...new Set([...cycle, ...data.Waits])].slice(0, MAX_WAITS);
  const entries = waits.map(wait => {
    const holders = (wait.Holders ?? []).map(holder => `${holder.Name} since ${shortSite(holder.Since)}`).join(", ");
    const rows = run.lanes.find(lane => lane.goroutine === wait.Goroutine)?.rows ?? [];
    return entry("", wait.Name, `${wait.For} at ${shortSite(wait.Site)}${holders && `, held by ${holders}`}`,
      () => pick(rows.findLast(row => run.isStep(row))));
  });
  const detail = waits.length < data.Waits.length ? `${waits.length} of ${data.Waits.length}` : "";
  byId("waits").hidden = false;
  byId("waits").replaceChildren(heading(cycle.length ? "Wait cycle" : "Never finished", detail),
    ...(cycle.length && cycle.length <= MAX_RING ? [ring(cycle)] : []), ...entries);
}

// ring draws each goroutine of a cycle with an arrow to the one that it waits for.
function ring(cycle) {
  const shape = (tag, attributes, ...children) => {
    const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    made.append(...children);
    return made;
  };
  const rx = 120, ry = cycle.length > 2 ? 85 : 36, half = { x: 56, y: 13 };
  const point = turn => {
    const angle = Math.PI * (1 + (2 * turn) / cycle.length);
    return { x: rx * Math.cos(angle), y: ry * Math.sin(angle) };
  };
  const clearOf = (p, centre) => Math.abs(p.x - centre.x) > half.x + 4 || Math.abs(p.y - centre.y) > half.y + 4;
  const svg = shape("svg", { viewBox: `-200 ${-ry - 16} 400 ${2 * ry + 32}`, role: "img", "aria-label": "Each goroutine waits for the next" },
    shape("marker", { id: "tip", viewBox: "0 0 8 8", refX: 6, refY: 4, markerWidth: 6, markerHeight: 6, orient: "auto" }, shape("path", { d: "M0 0L8 4L0 8Z" })));
  cycle.forEach((wait, i) => {
    const here = point(i);
    const arc = Array.from({ length: 100 }, (_, k) => point(i + k / 100)).filter(p => clearOf(p, here) && clearOf(p, point(i + 1)));
    if (arc.length > 1) svg.append(shape("path", { d: "M" + arc.map(p => `${p.x} ${p.y}`).join("L"), "marker-end": "url(#tip)" }));
    svg.append(
      shape("rect", { x: here.x - half.x, y: here.y - half.y, width: 2 * half.x, height: 2 * half.y, rx: 6 }),
      shape("text", here, wait.Name.length > 15 ? "…" + wait.Name.slice(-14) : wait.Name));
  });
  return svg;
}
