// The buttons that every page has: those that copy, and those that lead to a section.
"use strict";
const byId = (id) => document.getElementById(id);

function goTo(id) {
  byId(id).focus({ preventScroll: true });
  byId(id).scrollIntoView();
}

async function copy(button) {
  const text = button.parentElement.querySelector("pre");
  getSelection().selectAllChildren(text);
  try {
    await navigator.clipboard.writeText(text.textContent);
    button.textContent = "Copied";
  } catch {
    button.textContent = "Press Ctrl+C"; // the browser refused, and the text is selected
  }
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

document.addEventListener("click", ({ target }) => {
  if (target.matches(".copy")) copy(target);
  if (target.dataset.goto) goTo(target.dataset.goto);
});
