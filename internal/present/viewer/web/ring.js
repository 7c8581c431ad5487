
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
