// The address holds the whole state, and `draw` sets the fields and the list from that alone.
const DEFAULTS = { q: "", word: "", kind: "", class: "", count: "", mark: "", sort: "confidence", reverse: "", page: 1, open: "", view: "" };
const form = byId("filters"), fields = [...form.querySelectorAll("[name]")];
let state, reachable = []; // the rows that the arrow keys walk through
let lastOpen = null; // where the arrow keys start again after an entry is closed
let typingIn = null; // the keystrokes in one field make one step of history

function addressOf(target) {
  const changed = Object.entries(target).filter(([name, value]) => value !== DEFAULTS[name]);
  return `#${new URLSearchParams(changed)}`;
}

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  state = Object.fromEntries(Object.entries(DEFAULTS).map(([name, value]) => [name, given.get(name) ?? value]));
  for (const { name, options } of fields) {
    if (options && ![...options].some((option) => option.value === state[name])) state[name] = "";
  }
  if (!ORDERS.has(state.sort)) state.sort = DEFAULTS.sort;
  if (!/^\d+$/.test(state.count)) state.count = "";
  state.page = Math.max(1, parseInt(state.page) || 1);
  typingIn = null;
  draw();
}

function go(changes, replaces = false) {
  state = { ...state, ...changes };
  draw();
  history[replaces ? "replaceState" : "pushState"](null, "", addressOf(state));
}

function draw() {
  for (const field of fields) if (field !== typingIn) field.value = state[field.name];
  const isAbout = state.view === "model", isSketch = Boolean(state.word.trim()) && !state.kind, shown = selection(state);
  byId("about").hidden = !isAbout;
  byId("workbench").hidden = isAbout;
  for (const [id, view] of [["to-list", ""], ["to-about", "model"]]) {
    Object.assign(byId(id), { href: addressOf({ ...state, view }), ariaCurrent: isAbout === Boolean(view) ? "page" : null });
  }
  state.page = Math.min(state.page, Math.ceil(shown.length / PAGE) || 1);
  for (const id of ["rows", "sketch", "nothing"]) byId(id).replaceChildren();
  byId("list").hidden = isSketch || !shown.length;
  byId("pager").hidden = isSketch || shown.length <= PAGE;
  reachable = isSketch ? drawSketch(shown, state) : shown;
  if (!isSketch) drawList(shown, state);
  if (!shown.length) drawNothing(state);
  const range = byId("pager").hidden ? "" : `${number((state.page - 1) * PAGE + 1)} to ${number(Math.min(state.page * PAGE, shown.length))} of `;
  const word = state.word.trim() && ` with “${state.word.trim()}”${isSketch ? ", by kind" : ""}`;
  byId("status").textContent = shown.length ? range + counted(shown.length, "expression") + word : "No expression matches";
  paintMarks();
  drawEntry();
}

async function drawEntry() {
  const drawn = state, row = rowWith(state.open), panel = byId("entry"), entry = row && (await entryOf(row));
  if (drawn !== state) return;
  panel.replaceChildren();
  panel.hidden = !row;
  if (!row) return;
  lastOpen = row;
  fillEntry(panel, row, entry, state);
  paintMarks();
  if (document.activeElement !== document.body) return;
  // Drawing removed the link that had the focus.
  const link = document.querySelector("tr[aria-current] a");
  document.documentElement.style.scrollPaddingBottom = `${panel.offsetHeight + 48}px`;
  (link ?? panel).focus({ preventScroll: true });
  link?.scrollIntoView({ block: "nearest" });
}

function startingRow() {
  const first = byId("list").hidden ? 0 : (state.page - 1) * PAGE, drawn = reachable.slice(first, first + PAGE);
  return drawn.includes(lastOpen) ? lastOpen : drawn[0];
}

// Open the next row or the one before. A neighbour from outside the list stays open when marked.
function step(by, mark) {
  const open = rowWith(state.open), at = reachable.indexOf(open);
  if (mark && !open) return;
  if (mark) setMark(open, mark);
  const next = at >= 0 ? (reachable[at + by] ?? open) : mark ? open : startingRow();
  if (!next) return;
  const place = selection(state).indexOf(next), isListed = !byId("list").hidden && place >= 0;
  document.activeElement.blur();
  go({ open: next.id, page: isListed ? Math.floor(place / PAGE) + 1 : state.page }, Boolean(open));
}

function changeMark(row, mark) {
  setMark(row, mark);
  if (state.mark) draw();
  else paintMarks();
}

const KEYS = new Map(Object.entries({
  j: () => step(1), arrowdown: () => step(1), k: () => step(-1), arrowup: () => step(-1),
  a: () => step(1, "accepted"), r: () => step(1, "rejected"),
  u: () => rowWith(state.open) && changeMark(rowWith(state.open), null),
  escape: () => state.open && go({ open: "" }),
  "/": () => form.elements.q.select(),
}));

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || byId("workbench").hidden) return;
  const action = event.target.matches("input, select")
    ? event.key === "Enter" && event.target.matches("input") && (() => { state.open = ""; step(1); })
    : KEYS.get(event.key.toLowerCase());
  if (!action) return;
  event.preventDefault();
  action();
});

document.addEventListener("click", ({ target }) => {
  const { mark, at } = target.dataset, sort = target.closest("[data-sort]")?.dataset.sort;
  if (mark) changeMark(rows[at], markOf(rows[at]) === mark ? null : mark);
  else if (sort) go({ sort, reverse: sort === state.sort && !state.reverse ? "1" : "", page: 1, open: "" });
  else if (!target.matches("a") && getSelection().isCollapsed) target.closest("tr")?.querySelector(".expression a")?.click();
});

form.addEventListener("input", ({ target }) => {
  const continues = typingIn === target, value = target.name === "count" && target.value ? String(Math.max(0, Math.ceil(target.value))) : target.value;
  typingIn = target.matches("input") ? target : null;
  lastOpen = null;
  go({ [target.name]: value, page: 1, open: "" }, continues);
});
form.addEventListener("focusout", () => (typingIn = null));
for (const [id, by] of [["previous", -1], ["next", 1]]) {
  byId(id).addEventListener("click", () => { go({ page: state.page + by, open: "" }); scrollTo(0, 0); });
}
byId("download").addEventListener("click", downloadMarks);
addEventListener("storage", () => { loadMarks(); draw(); });
addEventListener("popstate", () => {
  const { word, kind, view } = state;
  readAddress();
  if (word !== state.word || kind !== state.kind || view !== state.view) scrollTo(0, 0);
});
loadMarks();
readAddress();
