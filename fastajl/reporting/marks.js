// Accepted and rejected rows. Each is an item of its own in the browser's storage, so that two tabs
// cannot undo each other's work, and holds its whole CSV row, so that it outlives a retrained model.
const COLUMNS = ["expression", "phrase", "kind", "class", "confidence", "score", "count", "form", "meaning", "mark"];
const PREFIX = `fastajl ${document.body.dataset.corpus} `;
const MAX_MEGABYTES = 50; // of a file of marks
const marks = new Map(), undoable = [];
const markOf = (row) => marks.get(row.id)?.mark;
const recordOf = (row, mark) => ({ ...Object.fromEntries(COLUMNS.map((name) => [name, row[name] ?? ""])), mark });

function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    byId("unsaved").hidden = false;
  }
}

function keep(id, record) {
  if (record) marks.set(id, record);
  else marks.delete(id);
  withStorage((storage) => (record ? storage.setItem(PREFIX + id, JSON.stringify(record)) : storage.removeItem(PREFIX + id)));
}

// Where a saved mark belongs: to the row that is most like it, or else to a row of another page.
function placed(record) {
  const key = `${record.kind}:${record.expression || record.phrase}`, alike = [];
  if (!record.expression) alike.push(...(rowsByPhrase().get(key) ?? []));
  else for (let id = key; rowsById.has(id); id += "*") alike.push(rowsById.get(id));
  const likeness = (row) => ["phrase", "form", "count", "score"].filter((name) => String(row[name]) === String(record[name])).length;
  const [row] = alike.sort((a, b) => likeness(b) - likeness(a));
  return [row?.id ?? key, recordOf(row ?? record, record.mark)];
}

function restoreMarks() {
  withStorage((storage) => {
    const stored = Object.keys(storage).filter((name) => name.startsWith(PREFIX));
    marks.clear();
    for (const name of stored) marks.set(name.slice(PREFIX.length), JSON.parse(storage.getItem(name)));
    for (const [id, record] of [...marks].filter(([, one]) => one.expression === undefined)) {
      keep(id, undefined);
      keep(...placed(record));
    }
  });
}

// One step that can be undone. `changes` are pairs of an id and a record, or none.
function changeMarks(changes, name) {
  undoable.push({ name, before: changes.map(([id]) => [id, marks.get(id)]) });
  for (const [id, record] of changes) keep(id, record);
}

function setMark(row, mark) {
  if (markOf(row) !== mark) changeMarks([[row.id, mark && recordOf(row, mark)]], `${mark ? "marking" : "unmarking"} “${row.expression}”`);
}

// As `safe_csv` in fastajl.io.tables: a formula can start after any locale's separator.
function csvCell(value) {
  if (typeof value === "number") return value;
  return `"${value.replace(/(?<=^|[;,\t\r\n])(?=[ "']{0,20}[-=+@\t\r])/g, "'").replaceAll('"', '""')}"`;
}
const unguarded = (cell) => cell.replace(/(?<=^|[;,\t\r\n])'(?=[ "']{0,20}[-=+@\t\r])/g, "");

function downloadMarks() {
  const lines = [...marks.keys()].sort().map((id) => {
    const { mark } = marks.get(id), record = recordOf(rowsById.get(id) ?? marks.get(id), mark);
    return [...Object.values(record), Number(mark === "rejected")].map(csvCell).join(",");
  });
  const text = `\ufeff${[[...COLUMNS, "rating"].join(","), ...lines].join("\n")}\n`; // Excel needs the byte order mark
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: "marks.csv" }).click();
}

// A spreadsheet may have saved the file again, in its own encoding and with its own separator.
function decoded(bytes) {
  const encoding = { 255: "utf-16le", 254: "utf-16be" }[bytes[0]] ?? "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    return new TextDecoder("windows-1252").decode(bytes);
  }
}

function recordsIn(text) {
  const header = text.match(/^.*\bmark\b.*$/im), separator = header?.[0].match(/[,;\t]/)?.[0];
  if (!separator) return null;
  const lines = [[]], cells = new RegExp(` *(?:"((?:[^"]|"")*)" *|([^${separator}\r\n]*))(${separator}|[\r\n]+|$)`, "g");
  for (const [, quoted, bare, end] of text.slice(header.index).normalize("NFC").matchAll(cells)) {
    lines.at(-1).push(unguarded(quoted?.replaceAll('""', '"') ?? bare).trim());
    if (end !== separator) lines.push([]);
  }
  const names = lines.shift().map((name) => name.toLowerCase());
  if (!names.includes("mark") || !names.includes("kind") || !(names.includes("expression") || names.includes("phrase"))) return null;
  return lines.filter((line) => line.some(Boolean)).map((line) => Object.fromEntries(names.map((name, at) => [name, line[at] ?? ""])));
}

// Adds a file's marks to those here, and returns what to tell the reader.
async function loadMarks(file) {
  if (file.size > MAX_MEGABYTES * 1e6) return `${file.name} is over ${MAX_MEGABYTES} MB, so it is no file of marks.`;
  const records = recordsIn(decoded(new Uint8Array(await file.arrayBuffer())));
  if (!records) return `${file.name} has no columns named expression, kind and mark. Choose a file that “Save marks” wrote, kept as CSV.`;
  for (const record of records) record.mark = record.mark.toLowerCase();
  const marked = records.filter((one) => ["accepted", "rejected"].includes(one.mark) && (one.expression || one.phrase)), changes = marked.map(placed);
  const notes = [
    [changes.filter(([id, { mark }]) => marks.has(id) && marks.get(id).mark !== mark).length, "replaced a different mark"],
    [changes.filter(([id]) => !rowsById.has(id)).length, "not on this page, but kept"],
    [records.length - marked.length, "skipped, being neither accepted nor rejected"],
  ].filter(([count]) => count).map(([count, what]) => `; ${number(count)} ${what}`);
  if (changes.length) changeMarks(changes, `loading ${file.name}`);
  return `Loaded ${counted(changes.length, "mark")} from ${file.name}${notes.join("")}.`;
}
