// Only one page of rows is ever in the document, so the table stays quick at any size.
// Words go in through textContent alone.
const PAGE = 15;
const byId = (id) => document.getElementById(id);
const rows = JSON.parse(byId("rows").textContent);
const headers = [...document.querySelectorAll("#phrases th")].slice(0, 3);
const collator = new Intl.Collator();
let sorted = [], shown = [], first = 0;

function add(parent, tag, text = "", className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, className }));
}

function draw() {
  const body = document.querySelector("#phrases tbody");
  body.replaceChildren();
  for (const [phrase, score, count, note, near, form, examples] of shown.slice(first, first + PAGE)) {
    const row = add(body, "tr"), name = add(row, "td", phrase);
    if (examples.length) {
      const details = add(name, "details");
      add(details, "summary", form);
      for (const [text, source] of examples) add(add(details, "p", `${text} `), "small", source);
    }
    add(row, "td", score.toFixed(3), "number");
    add(row, "td", count.toLocaleString("en"), "number");
    add(row, "td", note);
    add(row, "td", near.map((at) => rows[at][0]).join(", "));
  }
  const last = Math.min(first + PAGE, shown.length);
  byId("status").textContent = last ? `${first + 1} to ${last} of ${shown.length.toLocaleString("en")}` : "No phrase matches";
  byId("previous").disabled = first === 0;
  byId("next").disabled = last === shown.length;
}

function filter() {
  const text = byId("search").value.trim().toLowerCase().normalize("NFC"), least = Number(byId("least").value);
  shown = sorted.filter((row) => row[2] >= least && (row[0].includes(text) || row[5].includes(text)));
  first = 0;
  draw();
}

function sortBy(column) {
  const sign = headers[column].getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const header of headers) header.removeAttribute("aria-sort");
  headers[column].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const compare = column ? (a, b) => a - b : collator.compare;
  sorted = [...rows].sort((a, b) => sign * compare(a[column], b[column]));
  filter();
}

headers.forEach((header, column) => header.addEventListener("click", () => sortBy(column)));
byId("filters").addEventListener("input", filter);
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("previous").addEventListener("click", () => { first -= PAGE; draw(); });
byId("next").addEventListener("click", () => { first += PAGE; draw(); });
sortBy(1);
