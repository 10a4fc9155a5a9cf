// Accepted and rejected rows. Each is an item of its own in the browser's storage, so that two tabs
// cannot undo each other's work, and holds its whole CSV row, so that it outlives a retrained model.
const COLUMNS = ["phrase", "kind", "class", "form", "score", "count", "mark", "rating"];
const PREFIX = `fastajl ${document.body.dataset.corpus} `;
const marks = new Map();
const markOf = (row) => marks.get(keyOf(row))?.mark;

function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    byId("unsaved").hidden = false;
  }
}

function loadMarks() {
  withStorage((storage) => {
    marks.clear();
    for (const name of Object.keys(storage)) {
      if (name.startsWith(PREFIX)) marks.set(name.slice(PREFIX.length), JSON.parse(storage.getItem(name)));
    }
  });
}

function setMark(row, mark) {
  const key = keyOf(row), { phrase, kind, form, score, count } = row;
  if (mark) marks.set(key, { phrase, kind, class: row.class, form, score, count, mark });
  else marks.delete(key);
  withStorage((storage) => (mark ? storage.setItem(PREFIX + key, JSON.stringify(marks.get(key))) : storage.removeItem(PREFIX + key)));
}

// As `safe_csv` in fastajl.support.delimited: a formula can start after any locale's separator.
function csvCell(value) {
  if (typeof value === "number") return value;
  return `"${value.replace(/(?<=^|[;,\t\r\n])(?=[ "']{0,20}[-=+@\t\r])/g, "'").replaceAll('"', '""')}"`;
}

function downloadMarks() {
  const current = new Map(rows.map((row) => [keyOf(row), row]));
  const lines = [...marks.keys()].sort().map((key) => {
    const saved = marks.get(key), record = { ...saved, ...current.get(key), rating: Number(saved.mark === "rejected") };
    return COLUMNS.map((column) => csvCell(record[column])).join(",");
  });
  const text = `\ufeff${[COLUMNS.join(","), ...lines].join("\n")}\n`; // Excel needs the byte order mark
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: "marks.csv" }).click();
}
