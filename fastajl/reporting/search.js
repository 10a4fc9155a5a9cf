// The rows, and which of them a query means. The page's scripts are joined into one, this first.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("index").textContent);
const rows = data.rows.map(([lemmas, name, cited, written, kind, verdict, confidence, score, count, meaning], at) => {
  const phrase = name || lemmas, expression = cited || phrase, form = written || expression;
  const dictionary = meaning === undefined ? "new" : "known";
  return { at, lemmas, phrase, expression, form, kind: data.kinds[kind], class: data.classes[verdict], confidence, score, count, meaning, dictionary };
});

function once(make) {
  let made;
  return () => (made ??= make());
}

function grouped(pairs) {
  const groups = new Map();
  for (const [key, value] of pairs) groups.get(key)?.push(value) ?? groups.set(key, [value]);
  return groups;
}

// A row is known by what it shows. Even so two can be alike, and each has its own mark and address.
const rowsById = new Map();
for (const row of rows) {
  row.id = `${row.kind}:${row.expression}`;
  while (rowsById.has(row.id)) row.id += "*";
  rowsById.set(row.id, row);
}
const rowsByPhrase = once(() => grouped(rows.map((row) => [`${row.kind}:${row.phrase}`, row])));
const rowWith = (id) => (id && (rowsById.get(id) ?? rowsByPhrase().get(id)?.[0])) || undefined;

const FILLERS = new Set(data.fillers), GRAMMATICAL = new Set([...data.fillers, ...data.grammatical]);
const wordsOf = (text) =>
  text.toLowerCase().normalize("NFKC").replace(/[‘’ʼ]/g, "'").replace(/[\u00ad\u200b]/g, "")
    .split(/[.,;:!?"“”()]*(?:[\s_\-‐–—]+|$|^)["“(]*/).filter(Boolean);
const withoutOwner = (word) => (FILLERS.has(word) ? word : word.replace(/(?<=.)'s?$/, ""));

const forms = once(() => grouped(data.forms ?? [])), irregular = grouped(data.irregular ?? []);
const lemmas = once(() => new Set(rows.flatMap((row) => row.lemmas.split(" ")).concat(data.lemmas ?? [])));
const rowsByWord = once(() => {
  const found = new Map();
  for (const row of rows) {
    for (const word of wordsOf(row.expression === row.lemmas ? row.lemmas : `${row.lemmas} ${row.expression}`)) {
      const bare = withoutOwner(word), own = found.get(bare);
      if (!own) found.set(bare, [row]);
      else if (own.at(-1) !== row) own.push(row);
    }
  }
  return found;
});

// As the language's `dictionary_forms`.
function guessedLemmas(word) {
  const guesses = [...(irregular.get(word) ?? [])];
  for (const [ending, replacement] of data.endings ?? []) {
    const stem = word.slice(0, -ending.length);
    if (!word.endsWith(ending) || stem.length < 2) continue;
    guesses.push(stem + replacement);
    if (!replacement && ending.length > 1 && stem.at(-1) === stem.at(-2)) guesses.push(stem.slice(0, -1));
  }
  return guesses;
}

// The word itself and the corpus's lemmas for it; or, for a word that the corpus lacks, guesses.
const lemmasOf = (word) =>
  [word, ...(data.forms && (forms().has(word) || lemmas().has(word)) ? (forms().get(word) ?? []) : guessedLemmas(word))];
const rowsOf = (word) => new Set(lemmasOf(word).flatMap((lemma) => rowsByWord().get(lemma) ?? []));

// What a lemma is also a form of, as "wound" is of "wind". The rules keep a parser's slips out.
const otherReadings = (word) =>
  lemmas().has(word) ? [...new Set(guessedLemmas(word))].filter((other) => lemmas().has(other) && lemmasOf(word).includes(other)) : [];

// The rows that stand within a longer wording, such as "keep an eye on" in "kept a close eye on".
// `sets` has the rows of each of its words. A row that another one takes in is left out.
function within(words, sets) {
  const typed = new Set(words.flatMap(lemmasOf));
  const places = grouped(sets.flatMap((own, at) => [...own].map((row) => [row, at])));
  const inside = [...places].filter(([row, own]) => own.length > 1 &&
    wordsOf(row.lemmas).every((word) => typed.has(word) || FILLERS.has(word)) &&
    wordsOf(row.expression).map(withoutOwner).every((word) => GRAMMATICAL.has(word) || lemmasOf(word).some((lemma) => typed.has(lemma))));
  const cores = inside.map(([, own]) => own.filter((at) => !GRAMMATICAL.has(words[at])));
  const isPart = (core) => cores.some((other) => other.length > core.length && core.every((at) => other.includes(at)));
  return inside.filter((_, at) => !isPart(cores[at])).map(([row]) => row);
}

const MAX_WORDS = 40; // of a query
function keywords(text) {
  const typed = wordsOf(text).slice(0, MAX_WORDS), words = typed.filter((word) => !FILLERS.has(word));
  return (words.length ? words : typed).map(withoutOwner);
}

// The rows that a text means, or null for no text. A lemma alone means only itself.
function matching(text) {
  const words = keywords(text);
  if (!words.length) return null;
  if (words.length === 1 && lemmas().has(words[0])) return new Set(rowsByWord().get(words[0]));
  const sets = words.map(rowsOf), inAll = (some) => [...some[0]].filter((row) => some.every((own) => own.has(row)));
  if (words.length < 3) return new Set(inAll(sets));
  const found = [...inAll(sets), ...within(words, sets)];
  // Failing those, a small word may be one too many, as in "to take to".
  return new Set(found.length ? found : words.flatMap((word, at) => (GRAMMATICAL.has(word) ? inAll(sets.toSpliced(at, 1)) : [])));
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

// For each field that is set, a test of whether it lets a row through.
function filtersOf(state) {
  const found = matching(state.q), sketched = matching(state.word);
  return Object.entries({
    q: found && ((row) => found.has(row)),
    word: sketched && ((row) => sketched.has(row)),
    kind: state.kind && ((row) => row.kind === state.kind),
    class: state.class && ((row) => row.class === state.class),
    dictionary: state.dictionary && ((row) => row.dictionary === state.dictionary),
    count: state.count && ((row) => row.count >= Number(state.count)),
    mark: state.mark && ((row) => (markOf(row) ?? "unmarked") === state.mark),
  }).filter(([, passes]) => passes);
}

function selection(state) {
  const order = ORDERS.get(state.sort), tests = filtersOf(state).map(([, passes]) => passes);
  order.rows ??= [...rows].sort(order.compare);
  const kept = order.rows.filter((row) => tests.every((passes) => passes(row)));
  return state.reverse ? kept.reverse() : kept;
}
