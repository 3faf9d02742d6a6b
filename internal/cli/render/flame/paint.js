
// Only the rows near the window are painted, and only frames that are wide enough to see.
const graph = byId("graph"), canvas = byId("canvas");
const rowHeight = 18, spareRows = 40, narrowest = 0.5;
const kindNames = {java: "Java", native: "native", stub: "JVM stub", class: "allocated class", mark: "remark"};
// Each kind but Java has strokes of its own, in a tile of 8 by 8, for those who cannot tell the colours apart.
const strokes = {native: "M-1 9 9-1M-1 1 1-1M7 9 9 7", stub: "M1 2h2M5 6h2", class: "M.5 0v8", mark: "M0 .5h8M0 4.5h8"};
const view = {zoom: 0, cursor: 0, searching: false, rows: 0, firstRow: 0, lastRow: 0};
let palette;

function readPalette() {
  const style = getComputedStyle(graph), colour = name => style.getPropertyValue("--" + name);
  palette = {ink: colour("ink"), match: colour("match"), narrow: colour("narrow"), font: "12px " + colour("mono"), fills: {}, matchFills: {}};
  const fill = (kind, ground, ink) => {
    if (!strokes[kind]) return ground;
    const pen = new OffscreenCanvas(8, 8).getContext("2d");
    pen.fillStyle = ground;
    pen.fillRect(0, 0, 8, 8);
    Object.assign(pen, {strokeStyle: ink, globalAlpha: kind === "mark" ? 0.1 : 0.22, lineWidth: kind === "stub" ? 2 : 1});
    pen.stroke(new Path2D(strokes[kind]));
    return pen.createPattern(pen.canvas, "repeat");
  };
  const present = new Set(data.kinds.slice(0, rootName));
  byId("legend").replaceChildren();
  for (const [kind, name] of Object.entries(kindNames)) {
    palette.fills[kind] = fill(kind, colour(kind), palette.ink);
    palette.matchFills[kind] = fill(kind, palette.match, "#000");
    if (!present.has(kind)) continue;
    const swatch = Object.assign(element("canvas", ""), {width: 28, height: 17}), pen = swatch.getContext("2d");
    pen.fillStyle = palette.fills[kind];
    pen.fillRect(0, 0, swatch.width, swatch.height);
    byId("legend").append(element("li", "", swatch, name));
  }
}

// A Java name that is too long loses its package first, and then the end of its class.
function caption(name, kind, room) {
  const parts = kind === "java" || kind === "class" ? name.split(".") : [name];
  if (name.length > room) name = parts.slice(kind === "java" ? -2 : -1).join(".");
  if (name.length > room && kind === "java") {
    const method = parts.at(-1), left = room - method.length - 1;
    name = left >= 3 ? name.slice(0, left) + "…" + method : method;
  }
  return name.length > room ? name.slice(0, room - 1) + "…" : name;
}

const pixelsPerUnit = () => graph.clientWidth / total[view.zoom];

function rowsInWindow() {
  const top = -graph.getBoundingClientRect().top;
  return [top, top + innerHeight].map(y => Math.max(0, Math.min(view.rows, Math.round(y / rowHeight))));
}

// The page is as long as the deepest frame that can be seen, or as the cursor needs.
function layOut() {
  const least = narrowest / pixelsPerUnit();
  let deepest = depthOf[view.cursor];
  for (let node = view.zoom; node < endOf[view.zoom]; node = total[node] < least ? endOf[node] : node + 1) {
    if (total[node]) deepest = Math.max(deepest, depthOf[node]);
  }
  view.rows = deepest + 1;
  graph.style.height = view.rows * rowHeight + "px";
  paint();
}

function paint() {
  const [first, last] = rowsInWindow(), width = graph.clientWidth, scale = pixelsPerUnit(), {zoom, cursor} = view;
  view.firstRow = Math.max(0, first - spareRows);
  view.lastRow = Math.min(view.rows, last + spareRows);
  const height = (view.lastRow - view.firstRow) * rowHeight;
  Object.assign(canvas, {width: width * devicePixelRatio, height: height * devicePixelRatio});
  Object.assign(canvas.style, {top: view.firstRow * rowHeight + "px", height: height + "px"});
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, {font: palette.font, textBaseline: "middle"});
  const letter = pen.measureText("m").width;
  const boxOf = node => {
    const y = (depthOf[node] - view.firstRow) * rowHeight;
    return node <= zoom ? [0, y, width] : [(leftOf[node] - leftOf[zoom]) * scale, y, total[node] * scale];
  };
  const frame = node => {
    const [x, y, w] = boxOf(node), kind = data.kinds[nameOf[node]], fits = nameFits[nameOf[node]], room = Math.floor((w - 7) / letter);
    pen.globalAlpha = node < zoom || view.searching && !fits ? 0.5 : 1;
    pen.fillStyle = (fits ? palette.matchFills : palette.fills)[kind];
    pen.fillRect(x, y, w > 3 ? w - 1 : w, rowHeight - 1);
    pen.globalAlpha = 1;
    pen.fillStyle = fits ? "#000" : palette.ink;
    if (fits) pen.fillRect(x, y + rowHeight - 3, w > 3 ? w - 1 : w, 2);
    if (room >= 3) pen.fillText(caption(data.names[nameOf[node]], kind, room), x + 3, y + rowHeight / 2, w - 5);
  };
  // Callees too narrow to show get a sliver, or their time would pass for their caller's own.
  const slivers = new Map();
  const inRows = node => depthOf[node] >= view.firstRow && depthOf[node] < view.lastRow;
  for (let node = zoom; node > 0;) if (inRows(node = parentOf[node])) frame(node);
  for (let node = zoom; node < endOf[zoom];) {
    const wide = total[node] * scale >= narrowest;
    if (wide && inRows(node)) frame(node);
    else if (total[node] && inRows(node)) {
      const [x, y] = boxOf(node), pixel = y * width + Math.min(Math.floor(x), width - 1);
      slivers.set(pixel, slivers.get(pixel) || matching[node] > 0);
    }
    node = wide && depthOf[node] < view.lastRow ? node + 1 : endOf[node];
  }
  for (const [pixel, fits] of slivers) {
    pen.fillStyle = fits ? palette.match : palette.narrow;
    pen.fillRect(pixel % width, Math.floor(pixel / width), 1, rowHeight - 1);
  }
  const [x, y, w] = boxOf(cursor);
  Object.assign(pen, {strokeStyle: palette.ink, lineWidth: 2});
  if (cursor > 0 || graph.matches(":focus-visible")) pen.strokeRect(x + 1, y + 1, Math.max(w - 3, 1), rowHeight - 3);
}

function repaint() {
  readPalette();
  layOut();
}

addEventListener("scroll", () => {
  const [first, last] = rowsInWindow();
  if (first < view.firstRow || last > view.lastRow) paint();
});
addEventListener("resize", layOut);
for (const medium of ["(prefers-color-scheme: dark)", "print"]) matchMedia(medium).onchange = repaint;
