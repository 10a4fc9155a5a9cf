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
    Object.assign(button.dataset, { mark, at: row.at });
    button.title = button.ariaLabel = `${verb} ${row.expression}`;
  }
}

function paintMarks() {
  for (const button of document.querySelectorAll("[data-mark]")) {
    button.ariaPressed = markOf(rows[button.dataset.at]) === button.dataset.mark;
  }
  const accepted = [...marks.values()].filter((saved) => saved.mark === "accepted").length;
  byId("tally").textContent = `${number(accepted)} accepted, ${number(marks.size - accepted)} rejected`;
  byId("download").disabled = !marks.size;
}

const addClass = (parent, row) => add(parent, "span", row.class, `tag ${row.class.replace(" ", "-")}`);

function addRow(body, row, state, isBrief) {
  const line = add(body, "tr");
  if (row.id === state.open) line.ariaCurrent = "true";
  addLink(add(line, "td", "", "expression"), row.expression, { ...state, open: row.id });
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

function drawNothing(state) {
  const note = byId("nothing"), field = state.q ? "q" : "word", words = wordsOf(state[field]), last = words.pop();
  if (matching(state[field])?.size) {
    addLink(add(note, "p", "Other filters hide what matches. "), "Drop them", { [field]: state[field] });
  } else if (last && completions(words, last).length) {
    const line = add(note, "p", "Only whole words match. Did you mean ", "links");
    for (const word of completions(words, last)) addLink(line, word, { ...state, [field]: [...words, word].join(" ") });
  }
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
  add(sentence, "span", before, "before");
  const rest = add(sentence, "span", "", "rest");
  pieces.forEach((piece, at) => add(rest, at % 2 ? "span" : "mark", piece));
  add(line, "cite", source);
}

function fillEntry(panel, row, entry, state) {
  const head = add(panel, "header");
  add(head, "h2", row.expression);
  addClass(head, row);
  addMarkButtons(head, row);
  const written = row.form === row.expression ? "" : ` · most often “${row.form}”`;
  add(head, "p", `${row.kind} · confidence ${row.confidence.toFixed(2)} · score ${row.score.toFixed(3)} · seen ${counted(row.count, "time")}${written}`);
  addLink(head, "Close", { ...state, open: "" }).className = "close";
  if (!entry.examples.length) add(panel, "p", "The model keeps no example of this expression.", "quiet");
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
    ["For an idiom", entry.pro.join("; ")], ["Against", entry.contra.join("; ")], ["Share of its uses", entry.wording.join(", ")],
    ["Typical subjects", entry.subjects.join(", ")], ["Word that keeps its meaning", entry.keeps],
  ]) if (text) addFact(name, text);
}
