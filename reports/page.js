"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const LINES = [
  { stroke: "#0072b2", "stroke-width": 3, word: "solid blue" },
  { stroke: "#d55e00", "stroke-width": 2, "stroke-dasharray": "5 3", word: "dashed orange" },
];
const label = (verdict) => (verdict === "known" ? "known bug" : verdict);
let shown = null;

function element(tag, text, className) {
  const made = document.createElement(tag);
  made.textContent = text;
  made.className = className || "";
  return made;
}

function shape(tag, attributes, text) {
  const made = document.createElementNS(byId("kernels").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.textContent = text || "";
  return made;
}

function filter() {
  const [family, dtype, only] = [byId("family").value, byId("dtype").value, byId("differences").checked];
  byId("matrices").classList.toggle("only-differences", only);
  for (const section of document.querySelectorAll("section")) {
    const other = (family && section.dataset.family !== family) || (dtype && section.dataset.dtype !== dtype);
    section.hidden = Boolean(other || (only && !section.querySelector('[data-differs="1"]')));
  }
  byId("nothing").hidden = Boolean(document.querySelector("section:not([hidden])"));
}

async function drawMap(row) {
  const [canvas, lengths] = [byId("map"), data.lengths];
  byId("sizes").hidden = !row.map;
  if (!row.map) return;
  const packed = Uint8Array.from(atob(row.map), (letter) => letter.charCodeAt(0));
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  const cells = new Uint8Array(await new Response(stream).arrayBuffer());
  if (shown !== row) return;
  const count = (canvas.width = canvas.height = lengths.length);
  const pen = canvas.getContext("2d");
  cells.forEach((code, cell) => {
    pen.fillStyle = data.colours[data.verdicts[code]] || "transparent";
    pen.fillRect(cell % count, Math.floor(cell / count), 1, 1);
  });
  byId("range").textContent =
    `Input length down, output length across, both ${lengths[0]} to ${lengths[count - 1]}. ` +
    "A cell has the worst case with that pair on any axis.";
  canvas.onpointermove = (event) => {
    const step = (offset) => Math.max(0, Math.min(count - 1, Math.floor((offset / canvas.clientWidth) * count)));
    const [source, target] = [step(event.offsetY), step(event.offsetX)];
    const verdict = data.verdicts[cells[source * count + target]] || "not run";
    byId("pointed").textContent = `${lengths[source]} to ${lengths[target]}: ${label(verdict)}`;
  };
  canvas.dataset.drawn = data.rows.indexOf(row);
}

function drawKernels(row) {
  const names = [row.subject, row.against].filter((name) => Object.hasOwn(data.resizers, name));
  const parts = [];
  ["enlarging", "shrinking"].forEach((direction, half) => {
    const curves = names.map((name) => (data.resizers[name].kernel[direction] || "0").split(" ").map(Number));
    const top = Math.max(1, ...curves.flat());
    const y = (value) => 130 * half + 104 - (84 * value) / top;
    parts.push(shape("line", { x1: 0, x2: 260, y1: y(0), y2: y(0), stroke: "#ccc" }));
    parts.push(shape("text", { x: 6, y: 130 * half + 13 }, `${direction} 8 times`));
    curves.forEach((values, number) => {
      const points = values.map((value, place) => `${(260 * (place + 0.5)) / values.length},${y(value)}`);
      const { word, ...line } = LINES[number];
      parts.push(shape("polyline", { ...line, fill: "none", points: points.join(" ") }));
    });
  });
  byId("kernels").replaceChildren(...parts);
  const key = names.map((name, number) => element("div", `${LINES[number].word}: ${name} (${data.resizers[name].promise})`));
  byId("key").replaceChildren(...key);
}

function listFindings(row) {
  const items = row.findings.map((finding, number) => {
    const [item, title] = [element("details", ""), element("summary", "")];
    title.append(element("span", label(finding.verdict), `chip ${finding.verdict}`), " ", finding.text);
    item.append(title, element("p", finding.example));
    if (finding.script) item.append(element("pre", finding.script));
    item.open = number === 0;
    return item;
  });
  byId("findings").replaceChildren(...items);
}

function choose(button) {
  document.querySelector('[aria-pressed="true"]')?.removeAttribute("aria-pressed");
  button.setAttribute("aria-pressed", "true");
  const row = (shown = data.rows[button.dataset.row]);
  [byId("hint").hidden, byId("chosen").hidden] = [true, false];
  byId("title").textContent = `${row.subject} against ${row.against}, ${row.dtype}`;
  byId("counts").textContent = row.counts;
  byId("pointed").textContent = "";
  drawKernels(row);
  listFindings(row);
  drawMap(row);
  byId("detail").scrollIntoView({ block: "nearest" });
}

byId("filters").addEventListener("change", filter);
byId("matrices").addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (button) choose(button);
});
filter();
