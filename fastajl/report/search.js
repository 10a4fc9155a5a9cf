// The rows, and which of them a query means. The page's scripts are joined into one, this first.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("index").textContent);
const rows = data.rows.map(([lemmas, name, cited, written, kind, verdict, confidence, score, count], at) => {
  const phrase = name || lemmas, expression = cited || phrase, form = written || expression;
  return { at, lemmas, phrase, expression, form, kind: data.kinds[kind], class: data.classes[verdict], confidence, score, count };
});
const keyOf = (row) => `${row.kind}:${row.phrase}`;

// Two pairs can grow into one wording. Such rows share a mark, but each needs its own address.
const rowsById = new Map();
for (const row of rows) {
  row.id = keyOf(row);
  while (rowsById.has(row.id)) row.id += "*";
  rowsById.set(row.id, row);
}
const rowWith = (id) => rowsById.get(id);

function once(make) {
  let made;
  return () => (made ??= make());
}

function grouped(pairs) {
  const groups = new Map();
  for (const [key, value] of pairs) groups.get(key)?.push(value) ?? groups.set(key, [value]);
  return groups;
}

const FILLERS = new Set(data.fillers);
const OPTIONAL = new Set("it me you him us them this that these those some any no be is are was were been".split(" "));
const wordsOf = (text) =>
  text.toLowerCase().normalize("NFC").replaceAll("’", "'").split(/[.,;:!?"“”()]*(?:[\s_-]+|$|^)["“(]*/).filter(Boolean);
const withoutOwner = (word) => word.replace(/(?<=.)'s?$/, "");

const forms = once(() => grouped(data.forms ?? [])), irregular = grouped(data.irregular);
const rowsByWord = once(() => {
  const found = new Map();
  for (const row of rows) {
    for (const word of wordsOf(row.expression === row.lemmas ? row.lemmas : `${row.lemmas} ${row.expression}`)) {
      const bare = FILLERS.has(word) ? word : withoutOwner(word), own = found.get(bare);
      if (!own) found.set(bare, [row]);
      else if (own.at(-1) !== row) own.push(row);
    }
  }
  return found;
});

// As `own_forms` in fastajl.phrases.typed: the corpus's lemmas, or else the English rules' guesses.
function lemmasOf(word) {
  if (data.forms && (forms().has(word) || rowsByWord().has(word))) return [word, ...(forms().get(word) ?? [])];
  const guesses = [word, ...(irregular.get(word) ?? [])];
  for (const [ending, replacement] of data.endings) {
    const stem = word.slice(0, -ending.length);
    if (!word.endsWith(ending) || stem.length < 2) continue;
    guesses.push(stem + replacement);
    if (["ed", "ing"].includes(ending) && stem.at(-1) === stem.at(-2)) guesses.push(stem.slice(0, -1));
  }
  return guesses;
}

function withAll(words) {
  const sets = words.map((word) => new Set(lemmasOf(word).flatMap((lemma) => rowsByWord().get(lemma) ?? [])));
  return sets.reduce((kept, own) => new Set([...kept].filter((row) => own.has(row))));
}

// The rows that have every word of a text, or null for no text. Articles, possessives and the "to"
// of "to take place" do not count, and nor does a pronoun that no row has: "took it into account".
function matching(text) {
  const typed = wordsOf(text);
  if (!typed.length) return null;
  const words = typed.filter((word) => !FILLERS.has(word)).map(withoutOwner);
  if (words.length > 2 && words[0] === "to") words.shift();
  const found = withAll(words.length ? words : typed), fewer = words.filter((word) => !OPTIONAL.has(word));
  return found.size || !fewer.length ? found : withAll(fewer);
}

// The words that begin as a half-typed one does and go with those before it, the commonest first.
function completions(before, start) {
  const beside = before.every((word) => FILLERS.has(word)) ? null : matching(before.join(" "));
  const words = [...rowsByWord()].filter(([word, own]) => word.startsWith(start) && own.some((row) => beside?.has(row) ?? true));
  return words.sort((a, b) => b[1].length - a[1].length).slice(0, 8).map(([word]) => word);
}

// Each column's natural order. Rows come surest first, and ties stay so.
const collator = new Intl.Collator();
const ORDERS = new Map(Object.entries({
  expression: { direction: "ascending", compare: (a, b) => collator.compare(a.expression, b.expression) },
  confidence: { direction: "descending", compare: (a, b) => a.at - b.at },
  score: { direction: "ascending", compare: (a, b) => a.score - b.score },
  count: { direction: "descending", compare: (a, b) => b.count - a.count },
}));

function selection(state) {
  const order = ORDERS.get(state.sort), found = matching(state.q), sketched = matching(state.word), least = Number(state.count);
  order.rows ??= [...rows].sort(order.compare);
  const kept = order.rows.filter((row) =>
    (!found || found.has(row)) && (!sketched || sketched.has(row)) && row.count >= least &&
    (!state.kind || row.kind === state.kind) && (!state.class || row.class === state.class) &&
    (!state.mark || (markOf(row) ?? "unmarked") === state.mark));
  return state.reverse ? kept.reverse() : kept;
}
