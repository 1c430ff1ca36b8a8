// The chosen comparison. The address holds the choice, and all that is shown follows from the address.
const KEYS = ["resizer", "against", "dtype"];
const PAGE_TITLE = document.title;
const views = data.views.map((view) => ({ ...view, dtype: data.rows[view.number].dtype }));

// Fills the lists, each with what goes with the choices before it. What is not asked for or not there, the first view has.
function nearestView(asked) {
  let left = views;
  for (const key of KEYS) {
    const offered = [...new Set(left.map((view) => view[key]))];
    const value = [asked[key], views[data.first][key], offered[0]].find((each) => offered.includes(each));
    byId(key).replaceChildren(...offered.map((each) => new Option(each, each, false, each === value)));
    left = left.filter((view) => view[key] === value);
  }
  return left[0];
}

// The new address takes the place of the old one, so that Back leaves the page.
function choose(choice) {
  const view = nearestView(choice);
  location.replace(`#${new URLSearchParams(KEYS.map((key) => [key, view[key]]))}`);
}

function titleOf({ resizer, against, dtype }) {
  return [[resizer, against && `against ${against}`].filter(Boolean).join(" "), dtype].filter(Boolean).join(", ");
}

function findingItem(finding, side) {
  const item = byId("finding").content.firstElementChild.cloneNode(true);
  const said = { ...finding, ...finding.bySide[side] };
  const texts = { ".chip": "label", ".text": "text", ".meaning": "meaning", ".example": "example", pre: "script" };
  for (const [selector, key] of Object.entries(texts)) item.querySelector(selector).textContent = said[key];
  item.querySelector(".chip").classList.add(finding.colour);
  item.querySelector(".copyable").hidden = !finding.script;
  const bugs = [...byId("whereabouts").content.children].filter((each) => finding.bugs.includes(each.dataset.key));
  item.querySelector(".bugs").append(...bugs.map((each) => each.cloneNode(true)));
  return item;
}

function show() {
  const asked = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const view = nearestView(asked);
  const row = data.rows[view.number];
  const side = row.sides.indexOf(view.resizer);
  byId("missing").hidden = KEYS.every((key) => !asked[key] || asked[key] === view[key]);
  byId("missing").textContent = `This report does not have what the address asks for: ${titleOf(asked)}. Below is another comparison.`;
  byId("title").textContent = titleOf(view);
  document.title = location.hash ? `${titleOf(view)} | ${PAGE_TITLE}` : PAGE_TITLE;
  byId("counts").textContent = row.counts;
  byId("findings").replaceChildren(...row.findings.map((finding) => findingItem(finding, side)));
  markTables(view);
  drawKernels(side ? [...row.sides].reverse() : row.sides, row.kernelsDiffer);
  drawMap(row);
}

byId("choices").addEventListener("change", () => choose(Object.fromEntries(KEYS.map((key) => [key, byId(key).value]))));
byId("tables").addEventListener("click", ({ target }) => {
  if (!target.closest("button")) return;
  choose(choiceOf(target.closest("button")));
  goTo("comparison");
});
addEventListener("hashchange", () => {
  show();
  if (!byId("missing").hidden) goTo("comparison");
});
show();
if (location.hash) goTo("comparison");
