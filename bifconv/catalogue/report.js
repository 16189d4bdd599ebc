"use strict";
// Text from binaries reaches the page through textContent alone.
const data = JSON.parse(document.getElementById("data").textContent);
const PAGE_ROWS = 50;
const numbers = new Intl.NumberFormat("en");

function add(parent, tag, text, className) {
  const element = parent.appendChild(document.createElement(tag));
  if (text != null) element.textContent = typeof text === "number" ? numbers.format(text) : text;
  if (className) element.className = className;
  return element;
}

function chart(id, counts) {
  const figure = document.getElementById(id);
  if (!counts.length) return add(figure, "p", "None recorded.");
  const bars = add(figure, "div", null, "bars");
  const most = counts.reduce((high, [, count]) => Math.max(high, count), 1);
  for (const [label, count] of counts) {
    add(bars, "span", label ?? "not recorded", "label");
    add(add(bars, "div"), "div", null, "bar").style.width = `${count && Math.max(1, (100 * count) / most)}%`;
    add(bars, "span", count, "number");
  }
}

function histogram(id, values, bounds) {
  const counts = [...bounds, Infinity].map(() => 0);
  for (const value of values) {
    if (value == null) continue;
    const bin = bounds.findIndex((bound) => value <= bound);
    counts[bin < 0 ? bounds.length : bin] += 1;
  }
  const label = (bin) => {
    if (bin === bounds.length) return `over ${numbers.format(bounds[bin - 1])}`;
    const low = bin ? bounds[bin - 1] + 1 : 0;
    return low === bounds[bin] ? `${low}` : `${numbers.format(low)}\u2013${numbers.format(bounds[bin])}`;
  };
  chart(id, counts.some(Boolean) ? counts.map((count, bin) => [label(bin), count]) : []);
}

// Only one page of rows is ever in the document, which keeps 100,000 of them quick.
function table(id, headings, rows, numeric) {
  const section = document.getElementById(id);
  if (!rows.length) return add(section, "p", "None.");
  const controls = add(section, "div", null, "controls");
  const search = Object.assign(add(controls, "input"), {
    type: id === "kernels" ? "search" : "text", placeholder: `Search ${id}`, ariaLabel: `Search ${id}`,
  });
  const previous = add(controls, "button", "Previous");
  const next = add(controls, "button", "Next");
  const status = Object.assign(add(controls, "span", null, "status"), { role: "status" });
  const element = add(add(section, "div", null, "scroll"), "table");
  const head = add(add(element, "thead"), "tr");
  const body = add(element, "tbody");
  const kind = (column) => (numeric.includes(column) ? "number" : "");
  const texts = new Map();
  let shown = rows;
  let page = 0;

  function draw() {
    const start = page * PAGE_ROWS;
    const visible = shown.slice(start, start + PAGE_ROWS);
    body.replaceChildren();
    for (const row of visible) {
      const line = add(body, "tr");
      row.forEach((cell, column) => add(line, "td", cell ?? "\u2013", kind(column)));
    }
    const range = `${numbers.format(start + 1)}\u2013${numbers.format(start + visible.length)}`;
    status.textContent = shown.length ? `${range} of ${numbers.format(shown.length)}` : "No match";
    previous.disabled = page === 0;
    next.disabled = start + PAGE_ROWS >= shown.length;
  }

  function textOf(row) {
    if (!texts.has(row)) texts.set(row, row.filter((cell) => typeof cell === "string").join("\n").toLowerCase());
    return texts.get(row);
  }

  function filter() {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    shown = words.length ? rows.filter((row) => words.every((word) => textOf(row).includes(word))) : rows;
    page = 0;
    draw();
  }

  headings.forEach((heading, column) => {
    const cell = add(head, "th", null, kind(column));
    add(cell, "button", heading);
    cell.addEventListener("click", () => {
      const sign = cell.ariaSort === "ascending" ? -1 : 1;
      for (const other of head.children) other.ariaSort = null;
      cell.ariaSort = sign > 0 ? "ascending" : "descending";
      // What is not recorded goes last either way.
      rows.sort(({ [column]: a }, { [column]: b }) => (a == null) - (b == null) || sign * ((a > b) - (a < b)));
      filter();
    });
  });
  search.addEventListener("input", filter);
  previous.addEventListener("click", () => { page -= 1; draw(); });
  next.addEventListener("click", () => { page += 1; draw(); });
  draw();
}

document.getElementById("title").textContent = data.title;
for (const [label, count] of [
  ["Files", data.totals.files], ["Binaries", data.binaries.length], ["Locations", data.totals.locations],
  ["Kernels", data.kernels.length], ["With source", data.totals.withSource],
  ["Duplicated", data.totals.duplicated], ["Problems", data.problems.length],
]) {
  const item = add(document.getElementById("totals"), "div");
  add(item, "dt", label);
  add(item, "dd", count);
}

const binaries = new Map(data.binaries.map(([id, ...fields]) => [id, fields]));
const kernels = data.kernels.map(([name, id, target, ...counts]) => {
  const [device, driver, format, copies, path] = binaries.get(id);
  return [name, target ?? device, driver, format, ...counts, copies, path];
});
const column = (index) => kernels.map((row) => row[index]);

for (const id of ["chips", "drivers", "versions"]) chart(id, data[id]);
histogram("vgprs", column(5), [8, 16, 24, 32, 48, 64, 84, 128]);
histogram("sgprs", column(6), [16, 24, 32, 48, 64, 80, 96]);
histogram("lds", column(7), [0, 256, 1024, 4096, 16384, 32768]);
histogram("scratch", column(8), [0, 64, 256, 1024, 4096]);
table(
  "kernels",
  ["Kernel", "Chip", "Driver", "Format", "Args", "VGPRs", "SGPRs", "LDS", "Scratch", "Code", "Copies", "File"],
  kernels,
  [4, 5, 6, 7, 8, 9, 10],
);
table("duplicates", ["Copies", "Bytes", "SHA-256", "First file", "Last file"], data.duplicates, [0, 1]);
table("problems", ["File", "Problem"], data.problems, []);
