// The chosen comparison. The address holds the choice, and all that is shown follows from the address.
const KEYS = ["resizer", "against", "dtype"];
const views = data.views.map((view) => ({ ...view, dtype: data.rows[view.number].dtype }));

function choose(choice) {
  location.hash = new URLSearchParams(KEYS.map((key) => [key, choice[key]]));
}

// Each list offers what goes with the choices before it. What the address lacks, the first view has.
function viewInAddress() {
  const asked = new URLSearchParams(location.hash.slice(1));
  let left = views;
  for (const key of KEYS) {
    const offered = [...new Set(left.map((view) => view[key]))];
    const value = [asked.get(key), views[data.first][key], offered[0]].find((each) => offered.includes(each));
    byId(key).replaceChildren(...offered.map((each) => new Option(each, each, false, each === value)));
    left = left.filter((view) => view[key] === value);
  }
  return left[0];
}

function findingItem(finding) {
  const item = byId("finding").content.firstElementChild.cloneNode(true);
  const texts = { ".chip": "label", ".text": "text", ".meaning": "meaning", ".example": "example", pre: "script" };
  for (const [selector, key] of Object.entries(texts)) item.querySelector(selector).textContent = finding[key];
  item.querySelector(".chip").classList.add(finding.colour);
  item.querySelector(".copyable").hidden = !finding.script;
  return item;
}

function show() {
  const view = viewInAddress();
  const row = data.rows[view.number];
  // In the order in which the causes name the two sides.
  byId("title").textContent = `${row.sides[0]} against ${row.sides[1] ?? view.against}, ${row.dtype}`;
  byId("counts").textContent = row.counts;
  byId("findings").replaceChildren(...row.findings.map(findingItem));
  markTables(view);
  drawKernels(row);
  drawMap(row);
}

byId("choices").addEventListener("change", () => choose(Object.fromEntries(KEYS.map((key) => [key, byId(key).value]))));
byId("tables").addEventListener("click", ({ target }) => {
  if (!target.closest("button")) return;
  choose(choiceOf(target.closest("button")));
  goTo("comparison");
});
addEventListener("hashchange", show);
show();
if (location.hash) goTo("comparison");
