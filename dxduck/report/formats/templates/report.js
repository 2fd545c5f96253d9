const collator = new Intl.Collator("en", { numeric: true });

// A cell's leading number; NaN for a dash. "<0.001" sorts just below 0.001.
function valueOf(cell) {
  const text = cell.textContent.replaceAll(",", "").replace("−", "-");
  return text.startsWith("<") ? parseFloat(text.slice(1)) / 2 : parseFloat(text);
}

function sortBy(header) {
  const isNumber = header.classList.contains("number");
  const current = header.getAttribute("aria-sort");
  const isDescending = current ? current === "ascending" : isNumber;
  for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", isDescending ? "descending" : "ascending");

  const body = header.closest("table").tBodies[0];
  const sign = isDescending ? -1 : 1;
  const keyed = [...body.rows].map((row) => {
    const cell = row.cells[header.cellIndex];
    return { row, key: isNumber ? valueOf(cell) : (cell.dataset.order ?? cell.textContent) };
  });
  keyed.sort((a, b) =>
    isNumber
      ? isNaN(a.key) - isNaN(b.key) || sign * (a.key - b.key) // undefined values stay last
      : sign * collator.compare(a.key, b.key),
  );
  body.replaceChildren();
  for (const { row } of keyed) body.append(row);
  header.closest(".scroll").scrollTop = 0;
}

// Each diagnosis's aliases stand once in a table, on the first cell that names it.
const aliases = new Map(
  [...document.querySelectorAll("[data-aliases]")].map((cell) => [cell.textContent, cell.dataset.aliases]),
);

function outcome(nFound, nRows, nLeftOut) {
  const [found, rows, leftOut] = [nFound, nRows, nLeftOut].map((n) => n.toLocaleString("en"));
  if (nLeftOut) return `${found} of the ${rows} rows shown. The xlsx report has ${leftOut} more, which may match.`;
  return nFound ? `${found} of ${rows} rows` : "No row matches.";
}

function search(input) {
  const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
  const table = input.closest(".table");
  const rows = table.querySelector("tbody").rows;
  let nFound = 0;
  for (const row of rows) {
    const names = [...row.querySelectorAll("th, .key, .text")].map((cell) => cell.textContent);
    const text = names.flatMap((name) => [name, aliases.get(name)]).join(" ").toLowerCase();
    const isFound = !row.hasAttribute("data-filtered") && words.every((word) => text.includes(word));
    row.classList.toggle("unmatched", !isFound); // only a screen hides these
    nFound += isFound;
  }
  const isNarrowed = words.length || nFound < rows.length;
  table.querySelector("output").value = isNarrowed ? outcome(nFound, rows.length, +input.dataset.leftOut) : "";
  table.querySelector(".scroll").scrollTop = 0;
}

for (const header of document.querySelectorAll("thead th")) {
  header.addEventListener("click", () => sortBy(header));
  header.addEventListener("keydown", (event) => event.key === "Enter" && sortBy(header));
}
for (const input of document.querySelectorAll("input[type=search]")) {
  input.addEventListener("input", () => search(input));
}
const widths = new ResizeObserver((changes) => {
  for (const { target } of changes) target.previousElementSibling.hidden = target.scrollWidth <= target.clientWidth + 1;
});
for (const scroller of document.querySelectorAll(".scroll")) widths.observe(scroller);
addEventListener("hashchange", () => document.querySelector("details:target")?.setAttribute("open", ""));
addEventListener("beforeprint", () => {
  for (const folded of document.querySelectorAll("details.table")) folded.open = true;
});
