// The saved file. An apostrophe keeps a spreadsheet from running a cell, and dxduck takes it off.
function toCsv(rows) {
  const cell = (text) => `"${text.replace(/^(?='*(?:\s*[-=+@]|[\t\r]))/, "'").replaceAll('"', '""')}"`;
  return "\ufeff" + rows.map((row) => row.map(cell).join(",") + "\n").join("");
}

function fromCsv(text) {
  const rows = [[]];
  const cells = /(?:"([^"]*(?:""[^"]*)*)"|([^",\r\n]*))(,|\r?\n|$)/gy;
  for (const [, quoted, bare, end] of text.trim().matchAll(cells)) {
    rows.at(-1).push((quoted?.replaceAll('""', '"') ?? bare).replace(/^'(?='*(?:\s*[-=+@]|[\t\r]))/, ""));
    if (!end) break;
    if (end !== ",") rows.push([]);
  }
  return rows;
}
