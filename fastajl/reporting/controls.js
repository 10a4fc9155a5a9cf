// The address holds the whole state, and `draw` sets the fields and the list from that alone.
const DEFAULTS = { q: "", word: "", kind: "", class: "", dictionary: "", count: "", mark: "", sort: "confidence", reverse: "", page: 1, open: "", view: "" };
const form = byId("filters"), fields = [...form.querySelectorAll("[name]")];
let state, reachable = []; // the rows that the arrow keys walk through
let lastRow = null; // where the keyboard comes back into the list
let typingIn = null; // the keystrokes in one field make one step of history
let places = {}; // how far each list was scrolled, and which of its pages was read last

function addressOf(target) {
  const changed = Object.entries({ ...DEFAULTS, ...target }).filter(([name, value]) => value !== DEFAULTS[name]);
  return `#${new URLSearchParams(changed)}`;
}
const placeOf = (target) => addressOf({ ...target, open: "" });
const listOf = (target) => addressOf({ ...target, open: "", page: "last" });
const notePlace = () => Object.assign(places, { [placeOf(state)]: scrollY, [listOf(state)]: state.page });

function stateIn(address) {
  const given = new URLSearchParams(address.slice(1));
  const read = Object.fromEntries(Object.entries(DEFAULTS).map(([name, value]) => [name, given.get(name) ?? value]));
  for (const name of ["kind", "class", "dictionary", "mark"]) {
    if (![...(form.elements[name]?.options ?? [])].some((option) => option.value === read[name])) read[name] = "";
  }
  if (!ORDERS.has(read.sort)) read.sort = DEFAULTS.sort;
  if (!/^\d+$/.test(read.count)) read.count = "";
  return { ...read, page: Math.max(1, parseInt(read.page) || 1) };
}

// A list that was seen before comes back at the same place.
function show(next) {
  const moves = !state || placeOf(next) !== placeOf(state), opens = state && next.open && next.open !== state.open;
  if (state) notePlace();
  byId("news").textContent = "";
  state = next;
  const drawing = draw(), top = places[placeOf(state)], drawn = state;
  if (moves) scrollTo(0, top ?? 0);
  drawing.then(() => {
    if (drawn !== state) return;
    if (moves && state.open) scrollTo(0, top ?? 0); // the entry has made the page longer
    if (opens || (moves && top === undefined)) document.querySelector("tr[aria-current]")?.scrollIntoView({ block: "nearest" });
  });
}

function go(changes, replaces = false) {
  show({ ...state, ...changes });
  history[replaces ? "replaceState" : "pushState"](null, "", addressOf(state));
}

function goToTop(changes) {
  delete places[placeOf({ ...state, ...changes })];
  go({ ...changes, open: "" });
}

const rowAround = (element) => rows[element.closest("[data-at]")?.dataset.at];
const linkTo = (row) => row && document.querySelector(`tr[data-at="${row.at}"] a`);
const currentRow = () => rowAround(document.activeElement) ?? rowWith(state.open);

function draw() {
  for (const field of fields) {
    if (field !== typingIn) field.value = state[field.name];
    field.classList.toggle("set", Boolean(state[field.name]));
  }
  const isAbout = state.view === "model", isSketch = Boolean(state.word.trim()) && !state.kind, shown = selection(state);
  const focused = document.activeElement.closest("tr[data-at]") && rowAround(document.activeElement), button = document.activeElement.dataset.mark;
  byId("about").hidden = !isAbout;
  byId("workbench").hidden = form.hidden = isAbout;
  for (const [id, view] of [["to-list", ""], ["to-about", "model"]]) {
    Object.assign(byId(id), { href: addressOf({ ...state, view }), ariaCurrent: isAbout === Boolean(view) ? "page" : null });
  }
  state.page = Math.min(state.page, Math.ceil(shown.length / PAGE) || 1);
  for (const id of ["rows", "sketch", "hints"]) byId(id).replaceChildren();
  byId("list").hidden = isSketch || !shown.length;
  byId("pager").hidden = isSketch || shown.length <= PAGE;
  reachable = isSketch ? drawSketch(shown, state) : shown;
  if (!isSketch) drawList(shown, state);
  drawHints(shown, state);
  const range = byId("pager").hidden ? "" : `${number((state.page - 1) * PAGE + 1)} to ${number(Math.min(state.page * PAGE, shown.length))} of `;
  const word = state.word.trim() && ` with “${state.word.trim()}”${isSketch ? ", by kind" : ""}`;
  byId("status").textContent = shown.length ? range + counted(shown.length, "expression") + word : "No expression matches";
  lastRow = rowWith(state.open) ?? lastRow;
  setTabStop(startingRow());
  const link = linkTo(focused);
  (button ? link?.closest("tr").querySelector(`.${button}`) : link)?.focus({ preventScroll: true });
  paintMarks();
  return drawEntry();
}

async function drawEntry() {
  const drawn = state, row = rowWith(state.open), panel = byId("entry"), entry = row && (await entryOf(row));
  if (drawn !== state) return;
  const hadFocus = panel.contains(document.activeElement);
  panel.replaceChildren();
  panel.hidden = !row;
  if (row) fillEntry(panel, row, entry, state);
  paintMarks();
  document.documentElement.style.scrollPaddingBottom = `${panel.offsetHeight + 40}px`;
  if (hadFocus || (row && document.activeElement === document.body)) (linkTo(lastRow) ?? panel).focus({ preventScroll: true });
}

function startingRow() {
  return linkTo(lastRow) ? lastRow : reachable[byId("list").hidden ? 0 : (state.page - 1) * PAGE];
}

// The whole list is one stop for the Tab key.
function setTabStop(row) {
  for (const control of document.querySelectorAll("tr[data-at] :is(a, button)")) control.tabIndex = rowAround(control) === row ? 0 : -1;
}

function openRow(row) {
  const place = reachable.indexOf(row), isListed = !byId("list").hidden && place >= 0;
  go({ open: row.id, page: isListed ? Math.floor(place / PAGE) + 1 : state.page }, Boolean(state.open));
  linkTo(row)?.focus({ preventScroll: true });
  linkTo(row)?.scrollIntoView({ block: "nearest" });
}

function step(by) {
  const at = reachable.indexOf(currentRow()), next = at >= 0 ? (reachable[at + by] ?? reachable[at]) : startingRow();
  if (next) openRow(next);
}

// A neighbour from outside the list stays open when it is marked.
function markAndStep(mark) {
  const row = currentRow(), at = reachable.indexOf(row), next = (at >= 0 && reachable[at + 1]) || row;
  if (!row) return;
  setMark(row, mark);
  marksChanged();
  openRow(next);
}

function marksChanged(news = "") {
  byId("news").textContent = news;
  if (state.mark) draw();
  else paintMarks();
}

function undo() {
  const last = undoable.pop();
  if (!last) return;
  for (const [id, record] of last.before) keep(id, record);
  marksChanged();
  const row = last.before.length === 1 && rowsById.get(last.before[0][0]);
  if (state.open && reachable.includes(row)) openRow(row);
  byId("news").textContent = `Undid ${last.name}.`;
}

function enterList() {
  const row = startingRow();
  if (row) openRow(row);
}

const KEYS = new Map(Object.entries({
  j: () => step(1), arrowdown: () => step(1), k: () => step(-1), arrowup: () => step(-1),
  a: () => markAndStep("accepted"), r: () => markAndStep("rejected"), z: undo,
  u: () => currentRow() && (setMark(currentRow(), undefined), marksChanged()),
  escape: () => state.open && go({ open: "" }),
  "/": () => form.elements.q.select(),
}));

document.addEventListener("keydown", (event) => {
  const key = event.key?.toLowerCase(), { target } = event;
  if (((event.ctrlKey || event.metaKey) && (key !== "z" || event.shiftKey)) || event.altKey || event.isComposing || byId("workbench").hidden) return;
  const leavesField = target.matches("input") && (key === "enter" || (key === "arrowdown" && target.type === "search"));
  const action = target.matches("input, select") ? leavesField && enterList : KEYS.get(key);
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || !"arz".includes(key)) action(); // a key that is held marks one row
});

// The first half of a double click or tap may have moved another row under the pointer.
let lastClick = { timeStamp: -Infinity };
function isRepeat(click) {
  const last = lastClick, isNear = Math.hypot(click.clientX - last.clientX, click.clientY - last.clientY) < 20;
  lastClick = click;
  return click.detail > 1 || (click.pointerType === "touch" && isNear && click.timeStamp - last.timeStamp < 400);
}

document.addEventListener("click", (event) => {
  const { target } = event, row = rowAround(target), { mark } = target.dataset;
  const link = target.closest("a[href^='#']"), sort = target.closest("[data-sort]")?.dataset.sort;
  if (link && (event.ctrlKey || event.metaKey || event.shiftKey)) return;
  if (link) event.preventDefault();
  if (isRepeat(event) && row) return;
  if (mark) {
    setMark(row, markOf(row) === mark ? undefined : mark);
    target.focus({ preventScroll: true });
    marksChanged();
  } else if (sort) goToTop({ sort, reverse: sort === state.sort && !state.reverse ? "1" : "", page: 1 });
  else if (link?.id === "clear") filter(stateIn(""));
  else if (link) go(stateIn(link.hash));
  else if (target.closest("tr[data-at]") && getSelection().isCollapsed) openRow(row);
});

document.addEventListener("focusin", ({ target }) => {
  if (target.closest("tr[data-at]")) setTabStop((lastRow = rowAround(target)));
});

function filter(changes, replaces) {
  go({ ...changes, page: places[listOf({ ...state, ...changes })] ?? 1, open: "" }, replaces);
}

form.addEventListener("input", ({ target }) => {
  const continues = typingIn === target, value = target.name === "count" && target.value ? String(Math.max(0, Math.ceil(target.value))) : target.value;
  typingIn = target.matches("input") ? target : null;
  if (value) lastRow = null;
  filter({ [target.name]: value }, continues);
});
form.addEventListener("focusout", () => (typingIn = null));

for (const [id, action] of Object.entries({
  skip: enterList,
  previous: () => go({ page: state.page - 1, open: "" }),
  next: () => goToTop({ page: state.page + 1 }),
  download: downloadMarks,
  load: () => byId("file").click(),
  undo,
  news: () => byId("news").replaceChildren(),
  "clear-marks": () => {
    if (!confirm(`Clear all ${counted(marks.size, "mark")}? Save them first if you may want them again.`)) return;
    changeMarks([...marks.keys()].map((id) => [id]), "clearing the marks");
    marksChanged("Cleared all marks. Undo brings them back.");
  },
})) byId(id).addEventListener("click", action);
byId("file").addEventListener("change", async ({ target }) => {
  if (target.files.length) marksChanged(await loadMarks(target.files[0]));
  target.value = ""; // so that the same file can be chosen again
});

addEventListener("storage", () => { restoreMarks(); draw(); });
addEventListener("popstate", () => { typingIn = null; show(stateIn(location.hash)); });
addEventListener("pagehide", () => withStorage(() => sessionStorage.setItem(location.pathname, JSON.stringify(notePlace()))));
new ResizeObserver(() => document.documentElement.style.setProperty("--top", `${byId("top").offsetHeight}px`)).observe(byId("top"));
history.scrollRestoration = "manual";
withStorage(() => (places = JSON.parse(sessionStorage.getItem(location.pathname)) ?? {}));
restoreMarks();
show(stateIn(location.hash));
