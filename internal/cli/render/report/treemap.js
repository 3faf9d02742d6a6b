// The treemap of holders. Its level is in the address as the tiles' numbers from the top, as in level=0.2.
const map = byId("treemap");
const root = JSON.parse(byId("tree").textContent);
const hues = [215, 168, 24, 268, 340, 195, 95, 42];
const fewHolders = 10;
let trail = [root];

// Bruls, Huizing and van Wijk, "Squarified Treemaps": a row grows while that makes its worst tile more square.
function squarify(tiles, x, y, width, height) {
  const scale = width * height / tiles.reduce((sum, tile) => sum + tile.bytes, 0);
  const waiting = tiles.filter(tile => tile.bytes > 0).sort((a, b) => b.bytes - a.bytes);
  const boxes = [];
  while (waiting.length > 0) {
    const side = Math.min(width, height);
    const depthOf = row => row.reduce((sum, tile) => sum + tile.bytes, 0) * scale / side;
    const worst = row => {
      const square = depthOf(row) ** 2 / scale;
      return Math.max(row[0].bytes / square, square / row.at(-1).bytes);
    };
    const row = [waiting.shift()];
    while (waiting.length > 0 && worst([...row, waiting[0]]) <= worst(row)) row.push(waiting.shift());
    const depth = depthOf(row), upright = width >= height;
    let along = 0;
    for (const tile of row) {
      const length = tile.bytes * scale / depth;
      boxes.push(upright ? {tile, x, y: y + along, width: depth, height: length} : {tile, x: x + along, y, width: length, height: depth});
      along += length;
    }
    if (upright) {
      x += depth;
      width -= depth;
    } else {
      y += depth;
      height -= depth;
    }
  }
  // A tile too small to see would still take the keyboard's focus. The table lists it.
  return boxes.filter(box => box.width >= 4 && box.height >= 4);
}

// In percent, so that the tiles fit the paper too.
function position(made, box, whole) {
  const across = n => 100 * n / whole.width + "%", down = n => 100 * n / whole.height + "%";
  Object.assign(made.style, {left: across(box.x), top: down(box.y), width: across(box.width), height: down(box.height)});
  made.classList.toggle("rest", Boolean(box.tile.rest));
  return made;
}

const share = tile => (100 * tile.bytes / root.bytes).toFixed(1) + "%";
const opens = tile => Boolean(tile.tiles || tile.more);
const withoutPackages = label => label.replace(/(?<![\w$.\]"])(?:[a-z]\w*\.)+(?=[A-Z])/g, "");

// shorten keeps the end of a title or, if another title ends in the same way, the last part that tells the two apart.
function shorten(title, others, room) {
  if (title.length <= room) return title;
  const context = Math.min(4, room >> 2);
  let alike = 0;
  for (const other of others.filter(other => other !== title)) {
    let n = 0;
    while (n < title.length && title.at(-1 - n) === other.at(-1 - n)) n++;
    alike = Math.max(alike, n);
  }
  if (alike < room - 1 - context) return "…" + title.slice(1 - room);
  const end = title.length - alike + context;
  return end < room ? title.slice(0, room - 1) + "…" : "…" + title.slice(end - room + 2, end) + "…";
}

// wrap breaks a title between two names if both lines then fit.
function wrap(title, columns) {
  if (title.length <= columns) return [title];
  const between = Math.max(...[..." .[$"].map(mark => title.lastIndexOf(mark, columns)));
  const at = title.length - between <= columns ? between : columns;
  return [title.slice(0, at), title.slice(at).trimStart()];
}

// These follow the style sheet. A letter is a little wider than in any common monospace font of 12px.
const letterWidth = 7.4, lineHeight = 16, padding = 6;

// caption returns the lines that fit a box: its title, on two if need be, and a remark.
function caption(box, level, remark) {
  const columns = Math.floor((box.width - 2 * padding - 3) / letterWidth), rows = Math.floor((box.height - padding - 2) / lineHeight);
  if (columns < 6 || rows < 1) return [];
  const title = shorten(withoutPackages(box.tile.label), level.map(tile => withoutPackages(tile.label)), columns * (rows > 2 ? 2 : 1));
  const lines = wrap(title, columns).map(line => element("b", "", line));
  return rows > 1 ? [...lines, element("span", "", remark)] : lines;
}

function drawTile(box, index, whole) {
  const {tile} = box, made = position(element("button", "tile"), box, whole);
  const remark = [tile.size, share(tile), tile.kind].filter(Boolean).join(" · ");
  made.tile = tile;
  made.title = [tile.label, remark, tile.path].filter(Boolean).join("\n");
  made.setAttribute("aria-label", made.title);
  made.style.setProperty("--hue", hues[index % hues.length]);
  const lines = caption(box, trail.at(-1).tiles, box.width < 120 ? tile.size : remark);
  made.append(element("span", "caption", ...lines));
  if (!opens(tile)) return made;
  made.classList.add("opens");
  made.addEventListener("click", () => go({level: levelOf([...trail, tile]), at: "holders"}));
  const top = lines.length * lineHeight + 2 * padding, margin = 4;
  if (tile.tiles && box.width > 80 && box.height > top + 44) {
    for (const inner of squarify(tile.tiles, margin, top, box.width - 2 * margin, box.height - top - margin)) {
      made.append(position(element("span", "inner", element("span", "caption", ...caption(inner, tile.tiles, inner.tile.size))), inner, box));
    }
  }
  return made;
}

const levelOf = tiles => tiles.slice(1).map((tile, depth) => tiles[depth].tiles.indexOf(tile)).join(".");

function linkTo(tiles, text) {
  const made = element("a", "", text);
  made.href = addressOf({level: levelOf(tiles), at: "holders"});
  return made;
}

function drawRow(tile) {
  const name = element("td", tile.rest ? "name" : "name code", opens(tile) ? linkTo([...trail, tile], tile.label) : tile.label);
  if (tile.path) name.append(element("small", "", tile.path.startsWith(tile.label + " ") ? tile.path.slice(tile.label.length) : tile.path));
  return element("tr", "", element("td", "n", tile.size), element("td", "n", share(tile)), name, element("td", "", tile.kind));
}

function drawMap() {
  const focused = document.activeElement.tile, whole = {width: map.clientWidth, height: map.clientHeight};
  map.replaceChildren(...squarify(trail.at(-1).tiles ?? [], 0, 0, whole.width, whole.height).map((box, index) => drawTile(box, index, whole)));
  drawn(focused)?.focus({preventScroll: true});
}

const drawn = tile => [...map.children].find(made => made.tile === tile);

function showLevel(first) {
  const before = trail;
  trail = [root];
  for (const number of place.get("level")?.split(".") ?? []) {
    const tile = trail.at(-1).tiles?.[number];
    if (!tile || !opens(tile)) break;
    trail.push(tile);
  }
  const here = trail.at(-1);
  // The links hold the rest of the place too, so they are made anew even if the level is the same.
  byId("trail").replaceChildren(...trail.map((tile, depth) => linkTo(trail.slice(0, depth + 1), `${withoutPackages(tile.label)} (${tile.size})`)));
  byId("level").replaceChildren(...(here.tiles ?? []).map(drawRow));
  byId("all").hidden = !byId("level").classList.toggle("short", here.tiles?.length > fewHolders && !place.has("all"));
  byId("route").textContent = here.path ?? "";
  byId("end").lastElementChild.textContent = here.more ?? "";
  byId("end").hidden = !here.more;
  map.hidden = byId("level").parentNode.hidden = !here.tiles;
  drawMap();
  if (first || here === before.at(-1)) return;
  (drawn(before[trail.length]) ?? map.firstChild ?? byId("end")).focus({preventScroll: true});
  const {top} = byId("trail").getBoundingClientRect();
  if (top < 0 || top > innerHeight - 200) byId("holders").scrollIntoView();
}

addEventListener("keydown", event => {
  if (event.target.value || event.altKey || event.ctrlKey || event.metaKey) return;
  const inMap = event.target.parentNode === map;
  if ((event.key === "Escape" || event.key === "Backspace" && inMap) && trail.length > 1) go({level: levelOf(trail.slice(0, -1)), at: "holders"});
  else if (inMap && (event.key === "ArrowRight" || event.key === "ArrowDown")) event.target.nextSibling?.focus();
  else if (inMap && (event.key === "ArrowLeft" || event.key === "ArrowUp")) event.target.previousSibling?.focus();
  else return;
  event.preventDefault();
});
byId("all").addEventListener("click", () => go({all: "1", at: "holders"}, "replaceState"));
addEventListener("resize", drawMap);
matchMedia("print").addEventListener("change", drawMap);
watchPlace(showLevel);
