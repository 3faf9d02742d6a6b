"use strict";
// Text from the heap reaches the page only as text nodes and attribute values.
const map = document.getElementById("treemap");
const trail = [JSON.parse(document.getElementById("tree").textContent)];
const hues = [215, 168, 24, 268, 340, 195, 95, 42];

function element(tag, className, ...content) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...content);
  return made;
}

function button(label, onClick) {
  const made = element("button", "", label);
  made.addEventListener("click", onClick);
  return made;
}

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

function place(made, box) {
  Object.assign(made.style, {left: box.x + "px", top: box.y + "px", width: box.width + "px", height: box.height + "px"});
  made.classList.toggle("rest", Boolean(box.tile.rest));
  return made;
}

const share = tile => (100 * tile.bytes / trail[0].bytes).toFixed(1) + "%";
const fitsText = box => box.width > 56 && box.height > 44;
const withoutPackages = label => label.replace(/(?<![\w$.\]"])(?:[a-z]\w*\.)+(?=[A-Z])/g, "");

function drawTile(box, index) {
  const {tile} = box, made = place(element("button", "tile"), box);
  made.tile = tile;
  made.title = `${tile.label}\n${tile.size}, ${share(tile)}\n${tile.label === tile.path ? tile.kind : tile.path}`;
  made.setAttribute("aria-label", made.title);
  made.style.setProperty("--hue", hues[index % hues.length]);
  if (fitsText(box)) {
    made.append(element("span", "caption", element("b", "", withoutPackages(tile.label)), element("span", "", `${tile.size} · ${share(tile)} · ${tile.kind}`)));
  }
  if (!tile.tiles) return made;
  made.classList.add("opens");
  made.addEventListener("click", () => goIn(tile));
  const caption = 46, margin = 5, border = 3;
  if (box.width > 80 && box.height > 2 * caption) {
    for (const inner of squarify(tile.tiles, margin, caption, box.width - 2 * margin - border, box.height - caption - margin - border)) {
      made.append(place(element("span", "inner", ...fitsText(inner) ? [withoutPackages(inner.tile.label) + "\n" + inner.tile.size] : []), inner));
    }
  }
  return made;
}

function drawRow(tile) {
  const name = element("td", tile.rest ? "" : "code", tile.tiles ? button(tile.label, () => goIn(tile)) : tile.label);
  if (tile.path !== tile.label && !tile.rest) name.append(element("small", "", tile.path.startsWith(tile.label) ? tile.path.slice(tile.label.length) : tile.path));
  return element("tr", "", element("td", "n", tile.size), element("td", "n", share(tile)), name, element("td", "", tile.kind));
}

function draw() {
  const tiles = trail.at(-1).tiles ?? [];
  document.getElementById("trail").replaceChildren(...trail.map((tile, depth) => button(`${tile.label} (${tile.size})`, () => goBackTo(depth))));
  document.getElementById("level").replaceChildren(...tiles.map(drawRow));
  map.replaceChildren(...squarify(tiles, 0, 0, map.clientWidth, map.clientHeight).map(drawTile));
}

function focusOn(tile) {
  ([...map.children].find(made => made.tile === tile) ?? map.firstChild)?.focus({preventScroll: true});
}

function goIn(tile) {
  trail.push(tile);
  draw();
  focusOn(null);
}

function goBackTo(depth) {
  const [left] = trail.splice(depth + 1);
  draw();
  focusOn(left);
}

document.getElementById("holders").addEventListener("keydown", event => {
  const inMap = event.target.parentNode === map;
  if ((event.key === "Escape" || event.key === "Backspace") && trail.length > 1) goBackTo(trail.length - 2);
  else if (inMap && (event.key === "ArrowRight" || event.key === "ArrowDown")) event.target.nextSibling?.focus();
  else if (inMap && (event.key === "ArrowLeft" || event.key === "ArrowUp")) event.target.previousSibling?.focus();
  else return;
  event.preventDefault();
});
draw();
addEventListener("resize", draw);
