// Sorting a table by a click on a heading.
const SCALES = { ns: 1e-9, "µs": 1e-6, ms: 1e-3, s: 1, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30 };
const collator = new Intl.Collator("en", { numeric: true });

function quantity(text) {
  const match = /^(?:[≤≥] )?([+-]?[\d.]+(?:e[+-]?\d+)?)(?:\s(\S+)|[×%]|$)/.exec(text);
  return match ? Number(match[1]) * (SCALES[match[2]] ?? 1) : NaN;
}

function sortKey(row, column) {
  const cell = row.cells[column];
  const figure = cell && !cell.matches(".gap") ? [...cell.childNodes].find(node => node instanceof Text) : null;
  const text = (figure?.data ?? "").replace(/(\d),(?=\d)/g, "$1");
  return { row, text, value: quantity(text) };
}

function sortBy(table, heading) {
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of table.tHead.rows[0].cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const body = table.tBodies[0];
  const keys = [...body.querySelectorAll("tr:not(.group)")].map(row => sortKey(row, heading.cellIndex));
  // Gaps come last either way.
  keys.sort((a, b) => !a.text - !b.text || isNaN(a.value) - isNaN(b.value) || sign * (a.value - b.value || collator.compare(a.text, b.text)));
  body.replaceChildren(...keys.flatMap(({ row }, place) => {
    const group = groupOf.get(row);
    return group && group !== groupOf.get(keys[place - 1]?.row) ? [group.cloneNode(true), row] : [row];
  }));
}

// In any order, each row stands under the heading of its way.
const groupOf = new Map();
for (const group of document.querySelectorAll("tr.group")) {
  for (let row = group.nextElementSibling; row && !row.matches(".group"); row = row.nextElementSibling) groupOf.set(row, group);
}

for (const heading of document.querySelectorAll("thead th")) {
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  heading.append(button);
  heading.addEventListener("click", () => sortBy(heading.closest("table"), heading));
}
