"use strict";
// Sorting by a click on a heading, and filtering by words. Without this the tables still read.
const SCALES = { ns: 1e-9, "µs": 1e-6, ms: 1e-3, s: 1, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30 };
const collator = new Intl.Collator("en", { numeric: true });

function quantity(text) {
  const match = /^(-?[\d.]+(?:e[+-]?\d+)?)(?: (\S+)|[×%]|$)/.exec(text);
  return match ? Number(match[1]) * (SCALES[match[2]] ?? 1) : NaN;
}

function sortBy(table, heading) {
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of table.tHead.rows[0].cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const text = row => row.cells[heading.cellIndex].textContent.replace(/(\d),(?=\d)/g, "$1");
  const rows = [...table.tBodies[0].rows].sort((first, second) => {
    const [a, b] = [text(first), text(second)];
    return !a - !b || sign * (quantity(a) - quantity(b) || collator.compare(a, b));
  });
  table.tBodies[0].append(...rows);
}

function filterBy(table, query) {
  const words = query.toLowerCase().split(/\s+/);
  for (const row of table.tBodies[0].rows) {
    const text = [...row.cells].map(cell => cell.textContent).join(" ").toLowerCase();
    row.hidden = !words.every(word => text.includes(word));
  }
}

for (const table of document.querySelectorAll("table")) {
  for (const heading of table.tHead.rows[0].cells) {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    heading.addEventListener("click", () => sortBy(table, heading));
  }
  if (table.tBodies[0].rows.length > 10) {
    const input = Object.assign(document.createElement("input"), { type: "search", placeholder: "Filter", ariaLabel: "Filter" });
    input.addEventListener("input", () => filterBy(table, input.value));
    table.closest(".table").prepend(input);
  }
}
