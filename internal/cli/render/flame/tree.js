
// The call tree, in flat tables, since it can have millions of nodes. Nodes are numbered depth first and 0 is the root,
// so those under a node are the ones up to its end. Nothing recurses: stacks can be thousands deep.
const data = JSON.parse(byId("data").textContent);
const rootName = data.names.push("all") - 1;
data.kinds.push("mark");

function eachBranch(visit) {
  const b = data.branches;
  for (let at = 0; at < b.length; at += 4 + b[at + 3]) visit(b[at], b[at + 1], b[at + 2], at + 4, b[at + 3]);
}

let nodes = 1;
eachBranch((thread, value, shared, at, calls) => nodes += calls);
const [nameOf, parentOf, depthOf, endOf] = [0, 0, 0, 0].map(() => new Int32Array(nodes));
// For the chosen threads: what a node counts itself and with its callees, how much lies to its left, and how much of it is in matches.
const [own, total, leftOf, matching] = [0, 0, 0, 0].map(() => new Float64Array(nodes));
const leaves = [], threadTotals = data.threads.map(() => 0);
{
  const path = [0];
  let next = 1;
  nameOf[0] = rootName;
  eachBranch((thread, value, shared, at, calls) => {
    for (let i = 0; i < calls; i++, next++) {
      nameOf[next] = data.branches[at + i];
      parentOf[next] = path[shared + i];
      depthOf[next] = shared + i + 1;
      path[shared + i + 1] = next;
    }
    leaves.push({node: path[shared + calls], thread, value});
    threadTotals[thread] += value;
  });
  for (let node = nodes - 1; node >= 0; node--) {
    endOf[node] ||= node + 1;
    endOf[parentOf[node]] ||= endOf[node];
  }
}
const grandTotal = threadTotals.reduce((a, b) => a + b);

// An empty set of threads stands for all.
function weigh(threads) {
  own.fill(0);
  for (const {node, thread, value} of leaves) if (!threads.size || threads.has(thread)) own[node] += value;
  total.set(own);
  for (let node = nodes - 1; node > 0; node--) total[parentOf[node]] += total[node];
  for (let node = 0; node < nodes; node++) {
    for (let child = node + 1, left = leftOf[node]; child < endOf[node]; left += total[child], child = endOf[child]) leftOf[child] = left;
  }
}

let nameFits = [];

// A stack counts once, however many of its frames fit.
function search(text) {
  const words = text.toLowerCase().split("|").map(word => word.trim()).filter(word => word);
  // Other profilers write java/lang/String.
  const plain = name => name.replaceAll("/", ".");
  nameFits = data.names.map((name, i) => i !== rootName && words.some(word => plain(name.toLowerCase()).includes(plain(word))));
  matching.fill(0);
  for (let node = nodes - 1; node > 0; node--) {
    if (nameFits[nameOf[node]]) matching[node] = total[node];
    matching[parentOf[node]] += matching[node];
  }
  return words.length > 0;
}

// The outermost matches under a node, the widest first.
function matchesUnder(top) {
  const found = [];
  for (let node = top; node < endOf[top];) {
    const fits = nameFits[nameOf[node]];
    if (fits && total[node]) found.push(node);
    node = fits || !matching[node] ? endOf[node] : node + 1;
  }
  return found.sort((a, b) => total[b] - total[a]);
}

function widestChild(node) {
  let widest;
  for (let child = node + 1; child < endOf[node]; child = endOf[child]) if (total[child] > (total[widest] ?? 0)) widest = child;
  return widest;
}

// The next node of the same row under top, to the left (-1) or the right (1).
function neighbour(node, step, top) {
  for (let other = node + step; other > top && other < endOf[top]; other += step) if (depthOf[other] === depthOf[node] && total[other]) return other;
}

function nodeAt(depth, offset) {
  let node = 0;
  while (node < nodes) {
    if (offset < leftOf[node]) return;
    if (offset >= leftOf[node] + total[node]) node = endOf[node];
    else if (depthOf[node] === depth) return node;
    else node++;
  }
}

function percent(part, whole) {
  const share = 100 * part / whole;
  return share > 0 && share < 0.05 ? "<0.1%" : share < 100 && share >= 99.95 ? ">99.9%" : share.toFixed(1) + "%";
}

const counted = (n, what) => `${n.toLocaleString("en")} ${what}${n === 1 ? "" : "s"}`;

function amount(value) {
  const scale = {bytes: [1024, "B", "KB", "MB", "GB", "TB"], nanoseconds: [1000, "ns", "µs", "ms", "s"]}[data.unit];
  if (!scale) return counted(value, "sample");
  const [step, ...units] = scale;
  for (; value >= step && units.length > 1; units.shift()) value /= step;
  return `${value.toLocaleString("en", {maximumFractionDigits: 1})} ${units[0]}`;
}
