
// The choice of threads. In the address it is their numbers and ranges of those, as in threads=0-199.204.
const sumOf = threads => threads.reduce((sum, thread) => sum + threadTotals[thread], 0);
const pools = [];
{
  const byName = new Map();
  data.pools.forEach((name, thread) => {
    if (!byName.has(name)) byName.set(name, pools[pools.push({name, threads: []}) - 1]);
    byName.get(name).threads.push(thread);
  });
  for (const pool of pools) pool.threads.sort((a, b) => threadTotals[b] - threadTotals[a]);
  pools.sort((a, b) => sumOf(b.threads) - sumOf(a.threads));
}
let chosen = new Set();
// boxes has the threads that each checkbox stands for.
const boxes = new Map();

function readChoice(text) {
  chosen = new Set();
  for (const [, first, last = first] of text.matchAll(/(\d+)(?:-(\d+))?/g)) {
    for (let thread = +first; thread <= Math.min(last, data.threads.length - 1); thread++) chosen.add(thread);
  }
}

function choose(threads) {
  const ranges = [];
  for (const thread of [...threads].sort((a, b) => a - b)) {
    if (ranges.at(-1)?.at(-1) === thread - 1) ranges.at(-1)[1] = thread;
    else ranges.push([thread]);
  }
  go({threads: ranges.map(range => range.join("-")).join(".")});
}

function threadRow(name, threads) {
  const box = element("input", ""), label = element("label", "", box, element("span", "code", name), element("b", "", percent(sumOf(threads), grandTotal)));
  box.type = "checkbox";
  label.title = name;
  box.onchange = () => {
    const next = new Set(chosen);
    for (const thread of threads) box.checked ? next.add(thread) : next.delete(thread);
    choose(next);
  };
  boxes.set(box, threads);
  return label;
}

function poolRows({name, threads}) {
  const rowOf = thread => threadRow(data.threads[thread], [thread]);
  if (threads.length === 1) return element("div", "single", rowOf(threads[0]));
  const opener = element("button", "", counted(threads.length, "thread")), members = element("div", "members");
  members.hidden = true;
  opener.ariaExpanded = false;
  opener.onclick = () => {
    if (!members.firstChild) for (const thread of threads) members.append(rowOf(thread));
    opener.ariaExpanded = members.hidden;
    members.hidden = !members.hidden;
    showChoice();
  };
  return element("div", "", element("div", "pool", threadRow(name, threads), opener), members);
}

function fittingPools() {
  const text = byId("narrow").value.trim().toLowerCase(), fits = name => name.toLowerCase().includes(text);
  return pools.map(({name, threads}) => ({name, threads: fits(name) ? threads : threads.filter(thread => fits(data.threads[thread]))})).filter(pool => pool.threads.length);
}

function listThreads() {
  boxes.clear();
  byId("pools").replaceChildren();
  for (const pool of fittingPools()) byId("pools").append(poolRows(pool));
  if (!boxes.size) byId("pools").append(element("p", "", "No thread with stacks has this in its name."));
  showChoice();
}

function showChoice() {
  for (const [box, threads] of boxes) {
    const n = threads.filter(thread => chosen.has(thread)).length;
    box.checked = n === threads.length;
    box.indeterminate = n > 0 && !box.checked;
  }
  const all = data.threads.length, pool = pools.find(pool => pool.threads.length === chosen.size && pool.threads.every(thread => chosen.has(thread)));
  byId("chosen").textContent = all === 1 || chosen.size === 1 ? data.threads[[...chosen][0] ?? 0]
    : !chosen.size ? "All " + counted(all, "thread")
    : pool ? `${pool.name} (${counted(chosen.size, "thread")})` : `${chosen.size.toLocaleString("en")} of ${counted(all, "thread")}`;
}

function openChoice() {
  byId("choice").open = true;
  byId("narrow").focus();
}

byId("narrow").oninput = listThreads;
byId("narrow").onkeydown = event => {
  if (event.key === "Enter" && boxes.size) choose(fittingPools().flatMap(pool => pool.threads));
};
byId("everyone").onclick = () => choose([]);
addEventListener("pointerdown", event => byId("choice").open &&= byId("choice").contains(event.target));
listThreads();
