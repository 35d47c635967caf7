// Draws a report's figures, and sorts and searches its table.
"use strict";

for (const figure of JSON.parse(document.getElementById("figures").textContent)) {
  const place = document.createElement("section");
  document.getElementById("plots").append(place);
  Plotly.newPlot(place.appendChild(document.createElement("div")), figure);
}

const body = document.querySelector("#patterns tbody");
const rows = body ? [...body.rows] : [];
const heads = [...document.querySelectorAll("#patterns th")];

function numberIn(cell) {
  return Number(cell.dataset.n?.replace("inf", "Infinity"));
}

function sortBy(head) {
  const cell = (row) => row.cells[head.cellIndex];
  const isNumeric = rows.some((row) => "n" in cell(row).dataset);
  const was = head.ariaSort ?? (isNumeric ? "ascending" : "descending");
  const sign = was === "ascending" ? -1 : 1;
  heads.forEach((other) => (other.ariaSort = null));
  head.ariaSort = sign > 0 ? "ascending" : "descending";
  const texts = new Intl.Collator(undefined, { numeric: true });
  const byText = (a, b) => sign * texts.compare(a.textContent, b.textContent);
  const byNumber = (a, b) => isNaN(a) - isNaN(b) || sign * (a - b) || 0;
  const compare = (a, b) => (isNumeric ? byNumber(numberIn(a), numberIn(b)) : byText(a, b));
  body.append(...[...rows].sort((a, b) => compare(cell(a), cell(b))));
}

for (const head of heads) {
  head.tabIndex = 0;
  head.addEventListener("click", () => sortBy(head));
  head.addEventListener("keydown", (event) => event.key === "Enter" && sortBy(head));
}

document.getElementById("search")?.addEventListener("input", (event) => {
  const wanted = event.target.value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const row of rows) {
    const cells = [...row.querySelectorAll("td:not([data-n])")];
    const text = cells.map((cell) => cell.textContent.toLowerCase()).join(" ");
    row.hidden = !wanted.every((word) => text.includes(word));
  }
  const count = rows.filter((row) => !row.hidden).length;
  document.getElementById("matches").textContent = wanted.length ? `${count} found` : "";
});
