// The tables of all comparisons. Each is one stop of the Tab key, and the arrow keys move within it.
const cellButtons = [...document.querySelectorAll(".matrix button")];

function choiceOf(button) {
  const [cell, line, table] = ["td", "tr", "table"].map((tag) => button.closest(tag));
  const [resizer, against] = [line.cells[0], table.rows[0].cells[cell.cellIndex]].map((title) => title.textContent);
  return { resizer, against, dtype: table.parentElement.dataset.dtype };
}

function makeTabStop(button) {
  for (const other of button.closest("table").querySelectorAll("button")) other.tabIndex = other === button ? 0 : -1;
}

function neighbour(button, [down, across]) {
  const { rows } = button.closest("table");
  let [line, column] = [button.closest("tr").rowIndex, button.closest("td").cellIndex];
  for (let cell; (cell = rows[(line += down)]?.cells[(column += across)]); ) {
    if (cell.querySelector("button")) return cell.querySelector("button");
  }
  return button;
}

function markTables(choice) {
  for (const box of byId("tables").querySelectorAll(".scrolls")) box.hidden = box.dataset.dtype !== choice.dtype;
  for (const button of cellButtons) {
    const isChosen = Object.entries(choiceOf(button)).every(([key, value]) => choice[key] === value);
    button.ariaPressed = String(isChosen);
    if (isChosen) makeTabStop(button);
  }
}

for (const table of document.querySelectorAll(".matrix")) makeTabStop(table.querySelector("button"));
byId("tables").addEventListener("keydown", (event) => {
  if (!ARROWS[event.key] || event.altKey || !event.target.matches("button")) return;
  event.preventDefault();
  const next = neighbour(event.target, ARROWS[event.key]);
  makeTabStop(next);
  next.focus();
});
