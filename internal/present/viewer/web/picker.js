
// showPicker opens a list of every goroutine, in which to tick the lanes to keep.
function showPicker(filter, changed) {
  const labels = filter.actors.map(actor => {
    const box = Object.assign(element("input"), { type: "checkbox", checked: filter.chosen.has(actor.key) });
    box.addEventListener("change", () => {
      toggle(filter.chosen, actor.key);
      changed();
    });
    return element("label", "", box, fullName(actor));
  });
  const query = byId("lane-search");
  query.value = "";
  query.oninput = () => {
    for (const label of labels) label.hidden = !label.textContent.toLowerCase().includes(query.value.trim().toLowerCase());
  };
  byId("lane-list").replaceChildren(...labels);
  byId("lanes").showModal();
}
