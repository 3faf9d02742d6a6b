// The table of classes. Its rows come with the page, the biggest first, so that the first of them show without a script.
const classBody = document.querySelector("#classes tbody"), sorters = document.querySelectorAll("[data-sort]");
const classes = [...classBody.rows].map(row => ({
  row, size: Number(row.dataset.bytes), objects: Number(row.cells[2].textContent.replaceAll(",", "")), name: row.cells[3].textContent.trim().toLowerCase(),
}));
const firstRows = classes.filter(c => !c.row.hidden).length;
const orders = new Map([
  ["size", (a, b) => b.size - a.size],
  ["objects", (a, b) => b.objects - a.objects],
  ["name", (a, b) => (a.name > b.name) - (a.name < b.name)],
]);
const sortKey = () => orders.has(place.get("sort")) ? place.get("sort") : "size";
const goInClasses = changes => go({...changes, at: "classes"}, "replaceState");

function showClasses() {
  const find = place.get("find") ?? "", words = find.toLowerCase().replace(/\/(?!0x)/g, ".").split(/\s+/), reversed = place.has("reverse");
  const found = classes.filter(c => words.every(word => c.name.includes(word))).sort(orders.get(sortKey()));
  if (reversed) found.reverse();
  const shown = found.slice(0, Math.max(Number(place.get("rows")) || 0, firstRows)).map(c => c.row);
  for (const row of shown) {
    row.hidden = false;
    row.style.setProperty("--share", row.cells[1].textContent);
  }
  classBody.replaceChildren(...shown);
  for (const th of sorters) th.ariaSort = th.dataset.sort !== sortKey() ? null : (sortKey() === "name") !== reversed ? "ascending" : "descending";
  if (byId("find").value !== find) byId("find").value = find;
  const count = n => n.toLocaleString("en");
  byId("found").textContent = found.length === 0 ? `No class has “${find}” in its name.`
    : `${count(shown.length)} of ${count(found.length)} ${found.length === 1 ? "class" : "classes"}${find && ` with “${find}”`}.`;
  byId("more").hidden = shown.length === found.length;
}

for (const th of sorters) {
  th.addEventListener("click", () => goInClasses({sort: th.dataset.sort, reverse: th.dataset.sort === sortKey() && !place.has("reverse") && "1"}));
}
byId("find").addEventListener("input", event => goInClasses({find: event.target.value, rows: ""}));
byId("more").addEventListener("click", () => goInClasses({rows: 4 * classBody.rows.length}));
watchPlace(showClasses);
