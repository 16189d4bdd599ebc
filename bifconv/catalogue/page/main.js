// Drawing the view that the address names, and listening to the user.

const searchBox = byId("search");
let found = search("");
let isPrinting = false;
/** One search is one step of the history, however many keys it took. */
let isTyping = false;

function totals(state) {
  const tab = (view, ...children) => {
    const properties = { id: `tab-${view}`, ariaCurrent: state.view === view ? "page" : null };
    return link({ view, q: state.q }, properties, ...children);
  };
  const tabs = LISTS.map(({ name, title, isFinding, isUnknownInOldFiles }) => {
    const count = found.rows[name].length;
    const total = everything[name].length;
    const isUnknown = isUnknownInOldFiles && catalogue.oldFileCount && !total;
    const className = isFinding && count ? "count finding" : "count";
    const figure = element("span", { className }, isUnknown ? "?" : number(count));
    const whole = found.terms.length && total ? faint(`of ${number(total)}`) : null;
    return tab(name, element("span", {}, title), figure, whole);
  });
  return [tab("overview", "Overview"), ...tabs];
}

function searchNote(state) {
  if (!found.terms.length) return [];
  const clear = link(
    { ...state, q: "", page: 1 },
    { className: "screen-only" },
    "Clear the search",
  );
  if (found.mistake) return [element("span", { className: "finding" }, found.mistake), " ", clear];
  const { binaries, kernels } = found.rows;
  const note = [
    `${counted(binaries.length, "binary", "binaries")} and `,
    `${counted(kernels.length, "kernel")} match `,
    code(state.q.trim()),
    ". ",
  ];
  const slip = found.terms.find((term) => !term.column && /^[a-z]{2,}[:=<>]/.test(term.source));
  if (slip && !binaries.length)
    note.push(`No column is called ${slip.source.split(/[:=<>]/)[0]}. `);
  return [...note, clear];
}

function oldFilesWarning() {
  if (!catalogue.oldFileCount) return null;
  return paragraph(
    "warning",
    `bifconv 0.1 read ${counted(catalogue.oldFileCount, "file")} in this catalogue. `,
    "It opened fewer kinds of archive, did not list what it left unopened, ",
    "and did not tell links from copies. Scan again to complete this report.",
  );
}

function sections(state) {
  if (state.view === "binary") return [binaryView(state, isPrinting)];
  const list = LISTS.find(({ name }) => name === state.view);
  if (list) return [listView(list, found, state, isPrinting)];
  if (!isPrinting) return [overview(found)];
  // On paper no link can be followed, so the overview brings the lists with it.
  const order = ["unopened", "problems", "foreign", "duplicates", "binaries"];
  const lists = order.map((name) => LISTS.find((one) => one.name === name));
  return [overview(found), ...lists.map((one) => listView(one, found, DEFAULT_STATE, true))];
}

function draw() {
  const state = currentState();
  const focusId = document.activeElement?.id;
  if (state.q !== found.query) found = search(state.q);
  if (searchBox.value !== state.q) searchBox.value = state.q;
  byId("totals").replaceChildren(...totals(state));
  byId("search-note").replaceChildren(...searchNote(state));
  byId("view").replaceChildren(...[oldFilesWarning(), ...sections(state)].filter(Boolean));
  document.title = `${viewHeading().textContent} \u2013 ${catalogue.title}`;
  if (focusId) byId(focusId)?.focus({ preventScroll: true });
}

function viewHeading() {
  return byId("view").querySelector("h2");
}

function followLink(event) {
  const clicked = event.target.closest("a[href]");
  if (!clicked || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  visit(clicked.getAttribute("href"));
  scrollTo(0, 0);
  (byId("chosen") ?? viewHeading()).focus();
}

function searchAsTyped() {
  const { view, sort } = currentState();
  const state = { view: view === "binary" ? "binaries" : view, q: searchBox.value, sort };
  visit(addressOf(state), { replace: isTyping });
  isTyping = true;
}

/** Enter ends a search. From the overview it goes on to the list with the most matches. */
function finishSearch() {
  isTyping = false;
  const { view, q } = currentState();
  if (view !== "overview" || !found.terms.length) return;
  const size = (list) => found.rows[list.name].length;
  const largest = LISTS.reduce((best, list) => (size(list) > size(best) ? list : best));
  visit(addressOf({ view: largest.name, q }));
}

function setPrinting(value) {
  if (isPrinting === value) return;
  isPrinting = value;
  draw();
}

function start() {
  byId("subtitle").append("From the catalogue ", element("bdi", {}, catalogue.title), ".");
  if (isFolderLeftOut) byId("subtitle").append(" Paths start in ", code(commonFolder));
  const names = Object.keys(SEARCH_COLUMNS);
  const isNumber = (name) => SEARCH_COLUMNS[name].isNumber;
  byId("text-columns").textContent = names.filter((name) => !isNumber(name)).join(", ");
  byId("number-columns").textContent = names.filter(isNumber).join(", ");

  addEventListener("addresschange", draw);
  addEventListener("popstate", () => {
    isTyping = false;
    draw();
    restoreFocus();
  });
  addEventListener("click", followLink);
  addEventListener("keydown", (event) => {
    if (event.target === searchBox) {
      if (event.key === "Enter") finishSearch();
    } else if (event.key === "/" && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      searchBox.focus();
      searchBox.select();
    }
  });
  searchBox.addEventListener("input", searchAsTyped);
  searchBox.addEventListener("blur", () => (isTyping = false));
  addEventListener("beforeprint", () => setPrinting(true));
  addEventListener("afterprint", () => setPrinting(false));
  draw();
  byId("chosen")?.focus();
}

start();
