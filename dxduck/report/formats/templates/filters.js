// Beside the search box, a list of the values of each column that data-filters numbers.
for (const box of document.querySelectorAll("[data-filters]:not([data-filters=''])")) {
  const table = box.closest(".table");
  const headers = table.querySelector("thead tr").cells;
  const rows = [...table.querySelector("tbody").rows];
  const input = box.querySelector("input");
  const lists = new Map();
  for (const place of box.dataset.filters.split(" ").filter(Boolean)) {
    const values = [...new Set(rows.map((row) => row.cells[place].textContent))].sort(collator.compare);
    if (values.length < 2) continue;
    const name = headers[place].textContent;
    const list = Object.assign(document.createElement("select"), { ariaLabel: name });
    list.append(new Option(`${name}: all`, ""), ...values.map((value) => new Option(value, value)));
    list.addEventListener("change", () => {
      for (const row of rows) {
        const fits = ([column, { value }]) => !value || row.cells[column].textContent === value;
        row.toggleAttribute("data-filtered", ![...lists].every(fits));
      }
      search(input);
    });
    lists.set(place, list);
    box.querySelector("output").before(list);
  }
}
