// The catalogue as objects. data.py says what fields each has.

/** What a binary may hold: the field with its size in bytes, and its name on the page. */
const CONTENTS = {
  source: "Source",
  ir: "Compiler IR",
  il: "IL or HSAIL",
  code: "Machine code",
  metadata: "Metadata",
  constants: "Constant data",
  comment: "Stamp and options",
  debug: "Debug data",
  other: "Other",
};

function rowsOf({ length, columns }) {
  const fields = Object.entries(columns).map(([name, column]) => ({ name, ...column }));
  // Copies of one complete object are made and read much faster than objects that grow.
  const blank = Object.fromEntries(fields.map(({ name }) => [name, null]));
  return Array.from({ length }, (_, position) => {
    const row = { ...blank };
    for (const { name, values, indexes } of fields) {
      row[name] = values[indexes ? indexes[position] : position];
    }
    return row;
  });
}

function readCatalogue() {
  const { tables, ...facts } = JSON.parse(byId("data").textContent);
  const rows = Object.fromEntries(Object.keys(tables).map((name) => [name, rowsOf(tables[name])]));
  const binaryById = new Map();
  for (const binary of rows.binaries) {
    binary.kernels = [];
    binary.places = [];
    binaryById.set(binary.id, binary);
  }
  for (const place of rows.places) binaryById.get(place.binaryId)?.places.push(place);
  for (const kernel of rows.kernels) {
    const binary = binaryById.get(kernel.binaryId);
    kernel.binary = binary;
    kernel.chip = kernel.target ?? binary?.chip ?? binary?.target;
    binary?.kernels.push(kernel);
  }
  return {
    ...facts,
    roots: rows.roots,
    places: rows.places,
    problems: rows.problems,
    unopened: rows.obstacles.filter((obstacle) => !obstacle.isForeign),
    foreign: rows.obstacles.filter((obstacle) => obstacle.isForeign),
    binaries: rows.binaries.filter((binary) => binary.places.length),
    kernels: rows.kernels.filter((kernel) => kernel.binary?.places.length),
  };
}

/** The chips that a binary has code for. Only a bundle has several. */
function chipsOf(binary) {
  if (!binary.kernels.length) return [binary.chip ?? binary.target];
  return [...new Set(binary.kernels.map((kernel) => kernel.chip))];
}

function contentsOf(binary) {
  return Object.keys(CONTENTS).filter((kind) => binary[kind] > 0);
}

const catalogue = readCatalogue();
