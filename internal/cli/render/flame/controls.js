
// Zoom, search and the keyboard.
const find = byId("find");
const isUnder = (node, top) => node >= top && node < endOf[top];

function describe(node) {
  const facts = [amount(total[node]), `${percent(total[node], grandTotal)} of ${chosen.size ? "all threads" : "the graph"}`];
  if (chosen.size) facts.push(`${percent(total[node], total[0])} of the chosen threads`);
  if (view.zoom > 0 && node > view.zoom) facts.push(`${percent(total[node], total[view.zoom])} of the zoom`);
  if (own[node] && own[node] < total[node]) facts.push(`${amount(own[node])} in itself`);
  if (node > 0) facts.push(kindNames[data.kinds[nameOf[node]]]);
  byId("name").textContent = data.names[nameOf[node]];
  byId("amounts").textContent = facts.join(" · ");
}

function showMatches() {
  const parts = [`${percent(matching[0], total[0])} matched`];
  if (total[view.zoom] < total[0]) parts.push(`${percent(matching[view.zoom], total[view.zoom])} of the zoom`);
  byId("matched").textContent = !view.searching ? "" : matching[0] ? parts.join(", ") : "No match";
}

function moveTo(node) {
  if (node === undefined) return;
  view.cursor = node;
  describe(node);
  layOut();
  const y = graph.getBoundingClientRect().top + depthOf[node] * rowHeight, top = Math.max(0, byId("bar").getBoundingClientRect().bottom), bottom = innerHeight - 3 * rowHeight;
  if (y < top || y > bottom) scrollBy(0, y - (y < top ? top : bottom));
}

function zoomTo(node) {
  if (node !== view.zoom) go({zoom: node});
}

function nextMatch(step) {
  if (!matching[view.zoom] && matching[0]) zoomTo(0);
  const found = matchesUnder(view.zoom), at = found.indexOf(view.cursor);
  moveTo(found.at(at < 0 ? 0 : (at + step) % found.length));
}

let shown = {};
watchPlace(first => {
  const threads = place.get("threads") ?? "", text = place.get("find") ?? "", before = view.zoom;
  if (threads !== shown.threads) {
    readChoice(threads);
    weigh(chosen);
    showChoice();
  }
  if (threads !== shown.threads || text !== shown.text) view.searching = search(text);
  shown = {threads, text};
  if (find.value !== text) find.value = text;
  // The chosen threads may never have been in the frame that was zoomed to.
  view.zoom = Math.max(0, Math.min(nodes - 1, parseInt(place.get("zoom")) || 0));
  while (!total[view.zoom]) view.zoom = parentOf[view.zoom];
  byId("reset").disabled = view.zoom === 0;
  if (!total[view.cursor] || !isUnder(view.cursor, view.zoom)) view.cursor = view.zoom;
  showMatches();
  describe(view.cursor);
  first ? repaint() : layOut();
  if (view.zoom !== before) moveTo(view.zoom);
});

function pointedAt(event) {
  const box = graph.getBoundingClientRect();
  return nodeAt(Math.floor((event.clientY - box.top) / rowHeight), leftOf[view.zoom] + (event.clientX - box.left) / pixelsPerUnit());
}

graph.onmousemove = event => {
  const node = pointedAt(event);
  graph.title = node === undefined ? "" : `${data.names[nameOf[node]]}\n${amount(total[node])}, ${percent(total[node], grandTotal)}`;
  describe(node ?? view.cursor);
};
graph.onmouseleave = () => describe(view.cursor);
graph.onclick = event => zoomTo(pointedAt(event) ?? view.zoom);
graph.onfocus = graph.onblur = paint;
byId("reset").onclick = () => zoomTo(0);
find.oninput = () => go({find: find.value}, "replaceState");
find.onkeydown = event => event.key === "Enter" && nextMatch(event.shiftKey ? -1 : 1);

const graphKeys = {
  ArrowUp: () => moveTo(parentOf[view.cursor]),
  ArrowDown: () => moveTo(view.cursor < view.zoom ? nodeAt(depthOf[view.cursor] + 1, leftOf[view.zoom]) : widestChild(view.cursor)),
  ArrowLeft: () => moveTo(neighbour(view.cursor, -1, view.zoom)),
  ArrowRight: () => view.cursor > view.zoom && moveTo(neighbour(view.cursor, 1, view.zoom)),
  Home: () => moveTo(view.zoom),
  End: () => {
    let node = Math.max(view.cursor, view.zoom);
    while (widestChild(node)) node = widestChild(node);
    moveTo(node);
  },
  Enter: () => zoomTo(view.cursor),
};
const pageKeys = {
  "/": () => find.select(),
  t: openChoice,
  n: () => nextMatch(1),
  N: () => nextMatch(-1),
  Escape: () => view.zoom > 0 ? zoomTo(0) : go({find: ""}, "replaceState"),
};

function leaveControls() {
  byId("choice").open = false;
  graph.focus({preventScroll: true});
}

addEventListener("keydown", event => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const typing = event.target.type === "search", inGraph = event.target === graph || event.target === document.body;
  const action = event.key === "Escape" && (typing || byId("choice").open) ? leaveControls
    : !typing && (pageKeys[event.key] ?? (inGraph && graphKeys[event.key]));
  if (!action) return;
  event.preventDefault();
  action();
});
