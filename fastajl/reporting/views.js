// The list, a word's sketch and an entry. Only one page of rows is ever in the document, and words
// go in through textContent alone.
const PAGE = 50, SKETCHED = 10; // rows on a page, and of each kind in a sketch
const number = new Intl.NumberFormat("en").format;
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

function add(parent, tag, text = "", className = "") {
  const child = Object.assign(document.createElement(tag), { textContent: text });
  if (className) child.className = className;
  return parent.appendChild(child);
}

const addLink = (parent, text, target) => Object.assign(add(parent, "a", text), { href: addressOf(target) });

function addMarkButtons(parent, row) {
  const pair = add(parent, "span", "", "marks");
  for (const [mark, sign, verb] of [["accepted", "✓", "Accept"], ["rejected", "✕", "Reject"]]) {
    const button = add(pair, "button", sign, mark);
    button.dataset.mark = mark;
    button.title = button.ariaLabel = `${verb} ${row.expression}`;
  }
}

function paintMarks() {
  for (const button of document.querySelectorAll("[data-mark]")) {
    button.ariaPressed = markOf(rowAround(button)) === button.dataset.mark;
  }
  const accepted = [...marks.values()].filter((saved) => saved.mark === "accepted").length;
  byId("tally").textContent = `${number(accepted)} accepted, ${number(marks.size - accepted)} rejected`;
  byId("download").disabled = byId("clear-marks").disabled = !marks.size;
  Object.assign(byId("undo"), { disabled: !undoable.length, title: undoable.length ? `Undo ${undoable.at(-1).name}` : "" });
}

function addClass(parent, row) {
  add(parent, "span", row.class, `tag ${row.class.replace(" ", "-")}`).title = data.explained[row.class];
  if (form.elements.dictionary && row.dictionary === "new") add(parent, "span", "new", "tag new").title = "Not in the dictionary";
}

function addRow(body, row, state, isBrief) {
  const line = add(body, "tr"), words = add(line, "td", "", "expression");
  line.dataset.at = row.at;
  if (row === rowWith(state.open)) line.ariaCurrent = "true";
  addLink(words, row.expression, { ...state, open: row.id }).lang = data.language;
  if (row.meaning) add(words, "span", row.meaning, "meaning");
  if (!isBrief) add(line, "td", row.kind, "kind");
  addClass(add(line, "td", "", "class"), row);
  if (!isBrief) add(line, "td", row.confidence.toFixed(2), "number confidence").style.setProperty("--share", row.confidence);
  add(line, "td", row.score.toFixed(3), "number score");
  add(line, "td", number(row.count), "number count");
  addMarkButtons(add(line, "td", "", "mark"), row);
}

function drawList(shown, state) {
  for (const row of shown.slice((state.page - 1) * PAGE, state.page * PAGE)) addRow(byId("rows"), row, state, false);
  for (const header of document.querySelectorAll("[data-sort]")) {
    const isAscending = (ORDERS.get(header.dataset.sort).direction === "ascending") !== Boolean(state.reverse);
    header.ariaSort = header.dataset.sort !== state.sort ? null : isAscending ? "ascending" : "descending";
  }
  byId("previous").disabled = state.page === 1;
  byId("next").disabled = state.page * PAGE >= shown.length;
}

// Returns the rows that it shows, in their order.
function drawSketch(shown, state) {
  const groups = grouped(shown.map((row) => [row.kind, row]));
  return data.kinds.filter((kind) => groups.has(kind)).flatMap((kind) => {
    const own = groups.get(kind), card = byId("sketch").appendChild(byId("card").content.firstElementChild.cloneNode(true));
    card.querySelector("h3").textContent = kind;
    for (const row of own.slice(0, SKETCHED)) addRow(card.querySelector("tbody"), row, state, true);
    if (own.length > SKETCHED) addLink(add(card, "p"), `All ${number(own.length)} of this kind`, { ...state, kind });
    return own.slice(0, SKETCHED);
  });
}

// What a search does not show: rows that a filter hides, another reading, or a word's completions.
function drawHints(shown, state) {
  const field = state.q.trim() ? "q" : "word", found = matching(state[field]), addHint = (text, className) => add(byId("hints"), "p", text, className);
  if (!found) return;
  const hiding = filtersOf(state).filter(([, passes]) => ![...found].every(passes)).map(([name]) => name);
  if (hiding.length) {
    const named = hiding.map((name) => `${form.elements[name].labels[0].firstChild.data.trim()}: ${state[name]}`).join("; ");
    const hint = addHint(`${hiding.length > 1 ? "Filters hide" : "A filter hides"} ${counted(found.size - shown.length, "matching expression")} (${named}). `, "warning");
    addLink(hint, "Show all that match", { ...state, ...Object.fromEntries(hiding.map((name) => [name, ""])), page: 1, open: "" });
  }
  const words = wordsOf(state[field]), last = words.pop();
  const readings = words.length ? [] : otherReadings(last), others = readings.length || found.size ? readings : completions(words, last);
  if (!others.length) return;
  const hint = addHint(readings.length ? `“${last}” can also be a form of ` : "Only whole words match. Did you mean ", "links");
  for (const word of others) addLink(hint, word, { ...state, [field]: [...words, word].join(" "), page: 1, open: "" });
}

const blocks = JSON.parse(byId("entries").textContent), unpacked = [];

async function entryOf(row) {
  const at = Math.floor(row.at / data.block);
  unpacked[at] ??= new Response(
    new Blob([Uint8Array.from(atob(blocks[at]), (byte) => byte.charCodeAt(0))]).stream().pipeThrough(new DecompressionStream("gzip")),
  ).json();
  return (await unpacked[at])[row.at % data.block];
}

// Every second piece belongs to the expression. The lines are aligned where it begins.
function addConcordanceLine(list, [before, ...pieces], source) {
  const line = add(list, "li"), sentence = add(line, "span", "", "sentence");
  sentence.lang = data.language;
  add(sentence, "span", before, "before");
  const rest = add(sentence, "span", "", "rest");
  pieces.forEach((piece, at) => add(rest, at % 2 ? "span" : "mark", piece));
  add(line, "cite", source);
}

function fillEntry(panel, row, entry, state) {
  const head = add(panel, "header");
  panel.dataset.at = row.at;
  add(head, "h2", row.expression).lang = data.language;
  addClass(head, row);
  addMarkButtons(head, row);
  const written = row.form === row.expression ? "" : ` · most often “${row.form}”`;
  add(head, "p", `${row.kind} · confidence ${row.confidence.toFixed(2)} · score ${row.score.toFixed(3)} · seen ${counted(row.count, "time")}${written}`);
  addLink(head, "Close", { ...state, open: "" }).className = "close";
  if (row.meaning) add(add(panel, "p", "Meaning: ", "quiet"), "span", row.meaning, "sense");
  if (!entry.examples.length) add(panel, "p", "This page has no example of this expression. Examples come from the corpus file, which “fastajl report --corpus” names.", "quiet");
  const lines = add(panel, "ol", "", "concordance"), facts = add(panel, "dl");
  for (const [pieces, source] of entry.examples) addConcordanceLine(lines, pieces, source);
  const addFact = (name, text, className) => {
    const fact = add(facts, "div");
    add(fact, "dt", name);
    return add(fact, "dd", text, className);
  };
  const words = addFact("Word sketches", "", "links words");
  for (const word of new Set(row.lemmas.split(" "))) addLink(words, word, { word });
  if (entry.neighbours.length) {
    const near = addFact("Nearest in meaning", "", "links neighbours");
    for (const at of entry.neighbours) addLink(near, rows[at].expression, { ...state, open: rows[at].id });
  }
  for (const [name, text] of [
    [`Class: ${row.class}`, data.explained[row.class]],
    ["For an idiom", entry.pro.join("; ")], ["Against", entry.contra.join("; ")], ["Share of its uses", entry.wording.join(", ")],
    ["Typical subjects", entry.subjects.join(", ")], ["Word that keeps its meaning", entry.keeps],
  ]) if (text) addFact(name, text);
}
