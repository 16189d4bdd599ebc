// A table that sorts and turns pages. Only one page is in the document, which keeps it quick.
//
// A column has a `name` for the address, a `title`, and `value(row)` to sort by. It may have
// `cell(row, terms)` to show something other than that value, `isNumber`, and a `width` in em.

const PAGE_ROWS = 50;
const MOST_PRINTED_ROWS = 1000;

function sortKeys(rows, column) {
  const keyOf = remembered(naturalKey);
  return rows.map((row) => {
    const value = column.value(row);
    return typeof value === "string" ? keyOf(value) : value;
  });
}

/** All the rows of a list in one order. Sorting is the slow step, so a search reuses its result. */
const sortedRows = remembered((list) =>
  remembered((sort) => {
    const rows = everything[list.name];
    const column = list.columns.find(({ name }) => name === sort.replace("-", ""));
    const direction = sort.startsWith("-") ? -1 : 1;
    const keys = sortKeys(rows, column);
    const order = rows.map((_, index) => index);
    order.sort((first, second) => compare(keys[first], keys[second], direction));
    return order.map((index) => rows[index]);
  }),
);

function cellOf(column, row, terms) {
  if (column.cell) return column.cell(row, terms);
  const value = column.value(row);
  if (column.isNumber) return number(value);
  return value == null ? NOT_RECORDED : line(value);
}

function headerCell(list, column, state) {
  const ascending = column.name;
  const descending = `-${column.name}`;
  // The largest numbers are the interesting ones, so they come first.
  const [first, second] = column.isNumber ? [descending, ascending] : [ascending, descending];
  const next = { ...state, sort: state.sort === first ? second : first, page: 1 };
  const button = element("button", { id: `sort-${list.name}-${column.name}` }, column.title);
  button.addEventListener("click", () => visit(addressOf(next)));
  const cell = element("th", { scope: "col", className: column.isNumber ? "number" : "" }, button);
  if (state.sort === ascending) cell.ariaSort = "ascending";
  if (state.sort === descending) cell.ariaSort = "descending";
  if (column.width) cell.style.width = `${column.width}em`;
  return cell;
}

function rowElement(list, row, terms) {
  const cells = list.columns.map((column) => {
    const className = column.isNumber ? `${column.name} number` : column.name;
    return element("td", { className }, cellOf(column, row, terms));
  });
  return element("tr", {}, cells);
}

function pager(state, page, pageCount, end) {
  const steps = { First: 1, Previous: page - 1, Next: page + 1, Last: pageCount };
  return Object.entries(steps).map(([label, target]) => {
    const button = element("button", { id: `${end}-${label.toLowerCase()}` }, label);
    // A button with the `disabled` property would drop the keyboard's focus.
    if (target < 1 || target > pageCount || target === page) {
      button.ariaDisabled = "true";
    } else {
      button.addEventListener("click", () => {
        visit(addressOf({ ...state, page: target }));
        if (end === "bottom") byId("top-next").focus();
      });
    }
    return button;
  });
}

/** The matching rows of a list: one page of them on the screen, and many more on paper. */
function table(list, found, address, isPrinting) {
  const isKnown = list.columns.some(({ name }) => [name, `-${name}`].includes(address.sort));
  const state = { ...address, view: list.name, sort: isKnown ? address.sort : list.sort };
  let rows = sortedRows(list)(state.sort);
  if (found.rows[list.name].length < rows.length) {
    const matches = new Set(found.rows[list.name]);
    rows = rows.filter((row) => matches.has(row));
  }

  const pageRows = isPrinting ? MOST_PRINTED_ROWS : PAGE_ROWS;
  const pageCount = Math.ceil(rows.length / pageRows);
  const wantedPage = isPrinting ? 1 : Number.parseInt(state.page, 10) || 1;
  const page = Math.max(1, Math.min(wantedPage, pageCount));
  const start = (page - 1) * pageRows;
  const shown = rows.slice(start, start + pageRows);
  let status = `${number(start + 1)}\u2013${number(start + shown.length)} of ${number(rows.length)}`;
  if (isPrinting && pageCount > 1) status += ". Narrow the search to print the others.";

  const controls = (end) =>
    element(
      "div",
      { className: `controls ${end}` },
      element("span", { className: "status faint" }, status),
      pageCount > 1 ? pager(state, page, pageCount, end) : null,
    );
  const headers = list.columns.map((column) => headerCell(list, column, state));
  return [
    controls("top"),
    element(
      "table",
      { ariaLabel: list.title },
      element("thead", {}, element("tr", {}, headers)),
      element(
        "tbody",
        {},
        shown.map((row) => rowElement(list, row, found.terms)),
      ),
    ),
    pageCount > 1 ? controls("bottom") : null,
  ];
}
