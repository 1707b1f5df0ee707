// Sorts and filters the report's cases, and copies commands. It needs no chart.
"use strict";

const all = (selector) => [...document.querySelectorAll(selector)];
all(".control").forEach((control) => (control.hidden = false));

for (const button of all(".copy")) {
  button.onclick = async () => {
    const command = button.previousElementSibling;
    try {
      await navigator.clipboard.writeText(command.textContent);
      button.textContent = "Copied";
    } catch {
      // A browser keeps its clipboard from a page that came over plain HTTP.
      getSelection().selectAllChildren(command);
      button.textContent = "Selected: copy it yourself";
    }
  };
}

const caseRows = all("#table tbody tr");
const [search, verdict, unfold, count] = ["search", "verdict", "unfold", "count"].map((id) => document.getElementById(id));
// Folded cases make way for the others, but the table is not left empty.
let folded = caseRows.some((row) => !("folded" in row.dataset));

function filter() {
  const text = search.value.trim().toLowerCase();
  const matches = ({ dataset }) => dataset.name.toLowerCase().includes(text) && ["", dataset.verdict].includes(verdict.value);
  const folding = folded && !text && !verdict.value;
  for (const each of all("[data-name]")) each.hidden = !matches(each) || (folding && "folded" in each.dataset);
  unfold.hidden = !folding || !caseRows.some((row) => row.hidden);
  count.textContent = `${caseRows.filter((row) => !row.hidden).length} of ${caseRows.length} shown`;
}

function sortBy(heading) {
  const column = heading.cellIndex;
  // Names and verdicts begin as they are read, and figures with the largest.
  const ascending = heading.ariaSort ? heading.ariaSort === "descending" : column < 2;
  all("#table [aria-sort]").forEach((each) => each.removeAttribute("aria-sort"));
  heading.ariaSort = ascending ? "ascending" : "descending";
  const number = (row) => row.cells[column].dataset.number;
  const compare = (a, b) =>
    column ? number(a) - number(b) : a.dataset.name.localeCompare(b.dataset.name, "en", { numeric: true });
  const blank = (row) => column > 0 && !number(row);
  const sorted = [...caseRows].sort((a, b) => blank(a) - blank(b) || compare(a, b) * (ascending ? 1 : -1));
  document.querySelector("#table tbody").append(...sorted);
  showAll();
}

function showAll() {
  folded = false;
  filter();
}

if (search) {
  search.oninput = verdict.onchange = filter;
  unfold.onclick = showAll;
  all("#table thead button").forEach((button) => (button.onclick = () => sortBy(button.parentElement)));
  filter();
  // A link to a case must arrive, whatever is filtered out.
  addEventListener("hashchange", () => {
    const target = document.getElementById(location.hash.slice(1));
    if (!target?.closest("[hidden]")) return;
    search.value = verdict.value = "";
    filter();
    target.scrollIntoView();
  });
}
