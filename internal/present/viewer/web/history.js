
const MOST_FAULTS = 40;

// showHistory draws a failed history: a line for each client, and a column for each moment at which a call began or ended.
function showHistory(view, withOthers) {
  if (!data.History) return;
  const { run } = view, { N } = run.columns, calls = data.History.filter(call => withOthers || call.Blamed);
  const ends = calls.flatMap(call => [call.Begin, call.End]).filter(moment => moment.Order > 0);
  const last = Math.max(...ends.map(moment => moment.Step));
  const faults = run.marks.filter(row => run.isFault(row) && N[row] >= calls[0].Begin.Step && N[row] <= last)
    .slice(-MOST_FAULTS).map(row => ({ Step: N[row], Order: 0, row }));
  const moments = [...ends, ...faults].sort((a, b) => a.Step - b.Step || a.Order - b.Order);
  const columns = new Map(moments.map((moment, i) => [moment, i + 2])), afterAll = moments.length + 2;

  const clients = [...new Set(calls.map(call => call.Client))], cells = [];
  const place = (cell, line, from, to) => {
    cell.style.gridArea = `${line + 1} / ${from} / auto / ${to + 1}`;
    cells.push(cell);
  };
  const go = row => () => select(view, row);
  [...clients, ...faults.length ? ["faults"] : []].forEach((name, line) => place(element("b", "", name), line, 1, 1));
  for (const call of calls) {
    const returned = call.End.Order > 0, { Step } = returned ? call.End : call.Begin;
    const bar = button(`${call.Blamed ? "blamed" : ""} ${returned ? "" : "open"}`, call.Text, go(lowerBound(N, Step)));
    bar.title = `${call.Text}\nfrom ${duration(call.Begin.Time)}${returned ? ` to ${duration(call.End.Time)}` : " on"}`;
    place(bar, clients.indexOf(call.Client), columns.get(call.Begin), columns.get(call.End) ?? afterAll);
  }
  for (const fault of faults) {
    const mark = button("fault", `◆ ${run.columns.Text[fault.row]?.split("\n")[0] ?? "stall"}`, go(fault.row));
    mark.title = `at ${run.time(fault.row)}`;
    place(mark, clients.length, columns.get(fault), columns.get(fault));
  }

  const title = heading("History", "calls that cannot all be true");
  const others = data.History.filter(call => !call.Blamed).length;
  if (others > 0) {
    title.append(button("link", withOthers ? "Hide the others" : `Show ${others} more`, () => {
      showHistory(view, !withOthers);
      byId("history").querySelector("h2 button").focus();
    }));
  }
  byId("history").replaceChildren(title, element("div", "calls", ...cells));
  byId("history").hidden = false;
  cells.findLast(cell => cell.classList.contains("blamed")).scrollIntoView({ block: "nearest", inline: "nearest" });
}
