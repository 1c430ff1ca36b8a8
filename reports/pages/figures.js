// The two figures of a comparison: the size map and the kernels.
"use strict";
const data = JSON.parse(byId("data").textContent);
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const MAP_LABELS = { known: "known bug", bug: "new bug", rounding: "rounding at most", "": "not run" };
const KERNEL_LINES = ["solid", "dashed"];
const SAME_KERNELS = "At this factor the two kernels are alike.";
const MOST_TICKS = 7;
const steps = data.lengths.length;
const sizeMap = { row: null, codes: null, place: [0, 0] };

const percent = (step) => `${(100 * step) / steps}%`;
const mapLabel = (verdict) => MAP_LABELS[verdict] ?? verdict;

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function drawTicks(id, side) {
  data.lengths.forEach((length, step) => {
    if (step % Math.ceil(steps / MOST_TICKS)) return;
    byId(id).appendChild(element("span", length)).style[side] = percent(step + 0.5);
  });
}

async function unpacked(text) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

async function drawMap(row) {
  Object.assign(sizeMap, { row, codes: null });
  [byId("sizes").hidden, byId("cursor").hidden, byId("map").ariaBusy] = [!row.map, true, "true"];
  const codes = row.map && (await unpacked(row.map));
  if (!codes || sizeMap.row !== row) return;
  const pen = Object.assign(byId("map").querySelector("canvas"), { width: steps, height: steps }).getContext("2d");
  codes.forEach((code, cell) => {
    pen.fillStyle = data.colours[data.verdicts[code]] ?? "transparent";
    pen.fillRect(cell % steps, Math.floor(cell / steps), 1, 1);
  });
  const shown = data.verdicts.filter((verdict, code) => verdict && codes.includes(code));
  byId("map-key").replaceChildren(...shown.flatMap((each) => [element("span", mapLabel(each), `chip ${each}`), " "]));
  byId("pointed").textContent = "Point at a square, or use the arrow keys.";
  [sizeMap.codes, byId("map").ariaBusy] = [codes, "false"];
}

function pointAt(place) {
  if (!sizeMap.codes) return;
  const [source, target] = (sizeMap.place = place.map((step) => Math.max(0, Math.min(steps - 1, Math.floor(step)))));
  const verdict = mapLabel(data.verdicts[sizeMap.codes[source * steps + target]]);
  byId("pointed").textContent = `${data.lengths[source]} to ${data.lengths[target]}: ${verdict}`;
  const [top, left, size] = [source, target, 1].map(percent);
  Object.assign(byId("cursor").style, { top, left, width: size, height: size });
  byId("cursor").hidden = false;
}

function shape(tag, attributes, text = "") {
  const made = document.createElementNS(byId("kernels").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return Object.assign(made, { textContent: text });
}

function drawKernels(names, doDiffer) {
  const sides = names.map((name) => data.resizers.find((each) => each.name === name && each.kernel.enlarging));
  const drawn = sides.filter(Boolean);
  const parts = ["enlarging", "shrinking"].flatMap((direction, half) => {
    const curves = drawn.map((side) => (side.kernel[direction] ?? "0").split(" ").map(Number));
    const y = (value) => 130 * half + 104 - (84 * value) / Math.max(1, ...curves.flat());
    const points = (values) => values.map((value, place) => `${(260 * (place + 0.5)) / values.length},${y(value)}`);
    return [
      shape("line", { x1: 0, x2: 260, y1: y(0), y2: y(0) }),
      shape("text", { x: 6, y: 130 * half + 13 }, `${direction} 8 times`),
      ...curves.map((values, side) => shape("polyline", { class: side ? "second" : "", points: points(values) })),
    ];
  });
  byId("weights").hidden = !drawn.length;
  byId("curves").textContent = drawn.length < 2 ? "The kernel" : doDiffer ? "The two kernels" : SAME_KERNELS;
  byId("kernels").replaceChildren(...parts);
  const key = drawn.map((side, number) => element("p", `${KERNEL_LINES[number]}: ${side.name} (${side.promise})`));
  byId("kernel-key").replaceChildren(...key);
}

drawTicks("input-ticks", "top");
drawTicks("output-ticks", "left");
for (const kind of ["pointerdown", "pointermove"]) {
  byId("map").addEventListener(kind, ({ clientX, clientY }) => {
    const { top, left, height, width } = byId("map").getBoundingClientRect();
    pointAt([((clientY - top) / height) * steps, ((clientX - left) / width) * steps]);
  });
}
byId("map").addEventListener("keydown", (event) => {
  if (!ARROWS[event.key] || event.altKey) return;
  event.preventDefault();
  pointAt(sizeMap.place.map((step, axis) => step + ARROWS[event.key][axis]));
  byId("cursor").scrollIntoView({ block: "nearest" }); // the readout stays on the screen with the map
});
