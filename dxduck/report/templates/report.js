const collator = new Intl.Collator("en", { numeric: true });

// A cell's leading number; NaN for a dash. "<0.001" sorts just below 0.001.
function valueOf(cell) {
  const text = cell.textContent.replaceAll(",", "");
  return text.startsWith("<") ? parseFloat(text.slice(1)) / 2 : parseFloat(text);
}

function sortBy(header) {
  const isNumber = header.classList.contains("n");
  const current = header.getAttribute("aria-sort");
  const isDescending = current ? current === "ascending" : isNumber;
  for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", isDescending ? "descending" : "ascending");

  const body = header.closest("table").tBodies[0];
  const sign = isDescending ? -1 : 1;
  const keyed = [...body.rows].map((row) => {
    const cell = row.cells[header.cellIndex];
    return { row, key: isNumber ? valueOf(cell) : cell.textContent };
  });
  keyed.sort((a, b) =>
    isNumber
      ? isNaN(a.key) - isNaN(b.key) || sign * (a.key - b.key) // undefined values stay last
      : sign * collator.compare(a.key, b.key),
  );
  body.replaceChildren();
  for (const { row } of keyed) body.append(row);
}

function search(input) {
  const words = input.value.toLowerCase().split(/\s+/);
  for (const row of input.parentElement.querySelector("tbody").rows) {
    const names = [...row.cells].filter((cell) => !cell.classList.contains("n"));
    const text = names.map((cell) => cell.textContent.toLowerCase()).join(" ");
    row.hidden = !words.every((word) => text.includes(word));
  }
}

for (const header of document.querySelectorAll("th")) {
  header.addEventListener("click", () => sortBy(header));
}
for (const input of document.querySelectorAll("input[type=search]")) {
  input.addEventListener("input", () => search(input));
}
addEventListener("beforeprint", () => {
  for (const folded of document.querySelectorAll("details.table")) folded.open = true;
});
