// From the text in the search box to the rows that match it.

/**
 * The columns that a search can name. `ofKernel` or `ofBinary` gives a row's value, or a list of
 * values of which one must match. A column with both uses `ofBinary` only where there is no kernel.
 */
const SEARCH_COLUMNS = {
  kernel: { ofKernel: (kernel) => kernel.name },
  signature: { ofKernel: (kernel) => kernel.parameters },
  chip: { ofKernel: (kernel) => kernel.chip, ofBinary: chipsOf },
  target: {
    ofKernel: (kernel) => kernel.target ?? kernel.binary.target,
    ofBinary: (binary) => binary.target,
  },
  driver: { ofBinary: (binary) => binary.driver },
  format: { ofBinary: (binary) => binary.format },
  family: { ofBinary: (binary) => binary.family },
  holds: { ofBinary: contentsOf },
  options: { ofBinary: (binary) => [binary.compileOptions, binary.linkOptions].filter(Boolean) },
  stamp: { ofBinary: (binary) => binary.stamp },
  sha256: { ofBinary: (binary) => binary.sha256 },
  path: { ofBinary: (binary) => binary.places.flatMap(pathsOf), ofFile: pathsOf },
  file: { ofBinary: (binary) => binary.places.flatMap(namesOf), ofFile: namesOf },
  args: { isNumber: true, ofKernel: (kernel) => kernel.args },
  vgprs: { isNumber: true, ofKernel: (kernel) => kernel.vgprs },
  sgprs: { isNumber: true, ofKernel: (kernel) => kernel.sgprs },
  lds: { isNumber: true, ofKernel: (kernel) => kernel.lds },
  scratch: { isNumber: true, ofKernel: (kernel) => kernel.scratch },
  code: { isNumber: true, ofKernel: (kernel) => kernel.code },
  bits: { isNumber: true, ofBinary: (binary) => binary.bits },
  size: { isNumber: true, ofBinary: (binary) => binary.size },
  kernels: { isNumber: true, ofBinary: (binary) => binary.kernels.length },
  places: { isNumber: true, ofBinary: (binary) => binary.places.length },
};
const COLUMN_ALIASES = { name: "kernel", where: "path" };
const SHORTEST_HASH = 8;

class SearchMistake extends Error {}

function pathsOf(place) {
  return place.within ? [place.path, fullPath(place)] : [place.path];
}

function namesOf(place) {
  return place.within ? [placeName({ path: place.path }), placeName(place)] : [placeName(place)];
}

/** A term that asks for exactly this value. */
function exactTerm(column, value) {
  const text = value ?? "";
  return /^[^\s"]+$/.test(text) ? `${column}=${text}` : `${column}="${text.replaceAll('"', '""')}"`;
}

/** A term has its `source` as typed and its `text`, and may have a `column` and an `operator`. */
function parseSearch(query) {
  const terms = [];
  let rest = query
    .normalize("NFC")
    .replace(/[\u201c\u201d\u201e]/g, '"')
    .trim();
  while (rest) {
    const term = columnTerm(rest) ?? plainTerm(rest);
    // `chip=` is on its way to being typed, and asks nothing yet.
    if (term.text || term.isQuoted) terms.push(term);
    rest = rest.slice(term.source.length).trim();
  }
  return terms;
}

function columnTerm(text) {
  const start = /^(?<name>\w+)\s*(?<operator>!=|>=|<=|[:=<>])\s*/.exec(text);
  const name = start?.groups.name.toLowerCase();
  const column = Object.hasOwn(COLUMN_ALIASES, name) ? COLUMN_ALIASES[name] : name;
  // Targets, options and Windows paths hold `:` and `=` too, so any other name is plain text.
  if (!Object.hasOwn(SEARCH_COLUMNS, column)) return null;
  const value = plainTerm(text.slice(start[0].length));
  return { ...value, source: start[0] + value.source, column, operator: start.groups.operator };
}

function plainTerm(text) {
  const match = /^(?:"(?<quoted>(?:[^"]|"")*)"?|(?<word>\S*))/.exec(text);
  const { quoted, word } = match.groups;
  const value = word ?? quoted.replaceAll('""', '"');
  return { source: match[0], text: value.toLowerCase(), isQuoted: word === undefined };
}

function lower(text) {
  return text.normalize("NFC").toLowerCase();
}

function parseNumber(text, column) {
  const digits = text.replace(/,(?=\d{3}(\D|$))/g, "");
  if (!/^(\d+|0x[\da-f]+)$/.test(digits)) {
    throw new SearchMistake(
      `${column} takes a whole number, such as ${column}>64 or ${column}=1..8.`,
    );
  }
  return Number(digits);
}

function numberTest({ column, operator, text }) {
  const [from, to = from] = text.split("..").map((part) => parseNumber(part, column));
  if (operator === ">") return (value) => value > to;
  if (operator === ">=") return (value) => value >= from;
  if (operator === "<") return (value) => value < from;
  if (operator === "<=") return (value) => value <= to;
  return (value) => from <= value && value <= to;
}

function textTest({ column, operator, text }) {
  if (operator === ":") return (value) => lower(value).includes(text);
  if (operator === "=" || operator === "!=") return (value) => lower(value) === text;
  throw new SearchMistake(`${column} is text. Use ${column}:part or ${column}=whole.`);
}

/** Tells whether a column's value, or list of values, satisfies a term. */
function valueTest(term) {
  let accepts = (values) => values.length === 0;
  if (term.text) {
    const test = SEARCH_COLUMNS[term.column].isNumber ? numberTest(term) : textTest(term);
    accepts = (values) => values.some(test);
  }
  const wanted = term.operator !== "!=";
  return (value) => {
    const values = Array.isArray(value) ? value : [value];
    return accepts(values.filter((one) => one != null)) === wanted;
  };
}

/** What a plain word is looked for in. It is put together on the first search. */
function binaryText(binary) {
  const { chip, target, driver, format, family, compileOptions, linkOptions, places } = binary;
  binary.text ??= lower(
    [chip, target, driver, format, family, compileOptions, linkOptions]
      .concat(places.map(fullPath))
      .join("\n"),
  );
  return binary.text;
}

function kernelText(kernel) {
  kernel.text ??= lower(`${kernel.name}\n${kernel.target ?? ""}`);
  return kernel.text;
}

function fileText(row) {
  return lower([fullPath(row), row.what, row.reason, row.message].join("\n"));
}

/** A function from a binary to the test for its kernels. That test gets null if it has none. */
function termTest(term) {
  const always = () => true;
  const never = () => false;
  if (!term.column) {
    const { text } = term;
    const inKernel = (kernel) => kernel !== null && kernelText(kernel).includes(text);
    const inHash = (binary) => text.length >= SHORTEST_HASH && binary.sha256.startsWith(text);
    return (binary) => (binaryText(binary).includes(text) || inHash(binary) ? always : inKernel);
  }
  const { ofKernel, ofBinary } = SEARCH_COLUMNS[term.column];
  const accepts = valueTest(term);
  const inKernel = (kernel) => accepts(ofKernel(kernel));
  return (binary) => {
    if (ofKernel && binary.kernels.length) return inKernel;
    return accepts(ofBinary ? ofBinary(binary) : null) ? always : never;
  };
}

/** Problems and unopened things match by their own text, or else by the binaries in their file. */
function fileTest(terms, binaries) {
  const tests = terms.map((term) => {
    if (!term.column) return (row) => fileText(row).includes(term.text);
    const { ofFile } = SEARCH_COLUMNS[term.column];
    const accepts = valueTest(term);
    return (row) => Boolean(ofFile) && accepts(ofFile(row));
  });
  const isAboutPaths = terms.every((term) => SEARCH_COLUMNS[term.column]?.ofFile);
  const paths = new Set();
  for (const binary of isAboutPaths ? [] : binaries) {
    for (const place of binary.places) paths.add(place.path);
  }
  return (row) => paths.has(row.path) || tests.every((test) => test(row));
}

/** The rows of each list that match. A binary matches if one of its kernels matches every term. */
function matching(terms) {
  const tests = terms.map(termTest);
  const binaries = [];
  const kernels = [];
  for (const binary of catalogue.binaries) {
    let left = binary.kernels.length ? binary.kernels : [null];
    for (const test of tests) {
      if (left.length) left = left.filter(test(binary));
    }
    if (left.length) binaries.push(binary);
    for (const kernel of left) {
      if (kernel) kernels.push(kernel);
    }
  }
  const inFile = fileTest(terms, binaries);
  return {
    binaries,
    kernels,
    source: binaries.filter((binary) => binary.source > 0),
    duplicates: binaries.filter((binary) => duplicated.has(binary)),
    unopened: catalogue.unopened.filter(inFile),
    foreign: catalogue.foreign.filter(inFile),
    problems: catalogue.problems.filter(inFile),
  };
}

const everything = matching([]);

/** The `terms` of a query and the `rows` that match. A `mistake` in the query matches nothing. */
function search(query) {
  const terms = parseSearch(query);
  try {
    return { query, terms, rows: terms.length ? matching(terms) : everything };
  } catch (error) {
    if (!(error instanceof SearchMistake)) throw error;
    const rows = Object.fromEntries(Object.keys(everything).map((name) => [name, []]));
    return { query, terms, rows, mistake: error.message };
  }
}

/** The place to show for a binary in a list: one that the search found, if it found one. */
function shownPlace(binary, terms) {
  let places = binary.places;
  for (const term of terms) {
    if (term.column && !SEARCH_COLUMNS[term.column].ofFile) continue;
    const found = places.filter((place) => lower(fullPath(place)).includes(term.text));
    if (found.length) places = found;
  }
  return mainPlace(places);
}
