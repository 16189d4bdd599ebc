// The lists, and their columns. Each is named as its rows are in search.js.

const MOST_PLACES_IN_A_ROW = 12;
const MOST_KERNELS_IN_A_ROW = 12;

function numberColumn(name, title, width, value = (row) => row[name]) {
  return { name, title, width, value, isNumber: true };
}

function sizeColumn(name, title, value) {
  const cell = (row) => (value(row) == null ? "unknown" : byteSize(value(row)));
  return { ...numberColumn(name, title, 6, value), cell };
}

function binaryName(binary) {
  return placeName(mainPlace(binary.places));
}

function kernelNames(binary) {
  const names = [...new Set(binary.kernels.map((kernel) => kernel.name))];
  if (names.length <= MOST_KERNELS_IN_A_ROW) return names.join(", ");
  return `${names.slice(0, MOST_KERNELS_IN_A_ROW).join(", ")}, \u2026`;
}

function chipsText(binary) {
  return chipsOf(binary).filter(Boolean).join(", ") || null;
}

/** A 3.x stamp names only the compiler library, in words too long for a column. */
function driverColumn(width, binaryOf) {
  const value = (row) => binaryOf(row).driver;
  const cell = (row) => {
    const driver = value(row) ?? NOT_RECORDED;
    const library = /^AMD-COMP-LIB-(?<version>\S*)/.exec(driver);
    if (!library) return line(driver);
    const version = element("div", { className: "line faint small" }, library.groups.version);
    return element("div", { title: driver }, "library", version);
  };
  return { name: "driver", title: "Driver", width, value, cell };
}

const BINARY_COLUMNS = [
  {
    name: "file",
    title: "File",
    value: binaryName,
    cell(binary, terms) {
      const place = shownPlace(binary, terms);
      return [binaryLink(binary, null, line(placeName(place))), folderLine(place)];
    },
  },
  {
    name: "kernels",
    title: "Kernels",
    width: 13,
    value: (binary) => binary.kernels.length,
    cell: (binary) => [
      line(binary.kernels.length ? counted(binary.kernels.length, "kernel") : "none"),
      line(kernelNames(binary), "faint small"),
    ],
  },
  {
    name: "chip",
    title: "Chip",
    width: 9,
    value: chipsText,
    cell: (binary) => line(chipsText(binary) ?? NOT_RECORDED, "two"),
  },
  driverColumn(6, (binary) => binary),
  {
    name: "format",
    title: "Format",
    width: 9.5,
    value: (binary) => binary.format,
    cell(binary) {
      const kinds = ["source", "IR", "IL", "code"].filter((kind) => binary[kind.toLowerCase()] > 0);
      return [line(binary.format), line(kinds.join(", "), "faint small")];
    },
  },
  sizeColumn("size", "Size", (binary) => binary.size),
  numberColumn("places", "Places", 5.5, (binary) => binary.places.length),
];

const KERNEL_COLUMNS = [
  {
    name: "kernel",
    title: "Kernel",
    value: (kernel) => kernel.name,
    cell: (kernel) => [
      binaryLink(kernel.binary, kernel, line(kernel.name || "(no name)", "two")),
      line(kernel.parameters ?? "", "faint small screen-only"),
    ],
  },
  {
    name: "chip",
    title: "Chip",
    width: 7.2,
    value: (kernel) => kernel.chip,
    cell: (kernel) => [
      line(kernel.chip ?? NOT_RECORDED),
      line(kernel.binary.format, "faint small"),
    ],
  },
  driverColumn(5.2, (kernel) => kernel.binary),
  numberColumn("args", "Args", 3.8),
  numberColumn("vgprs", "VGPRs", 5),
  numberColumn("sgprs", "SGPRs", 5),
  numberColumn("lds", "LDS", 4.6),
  numberColumn("scratch", "Scratch", 5.4),
  numberColumn("code", "Code", 5.4),
  {
    name: "file",
    title: "File",
    value: (kernel) => binaryName(kernel.binary),
    cell({ binary }, terms) {
      const place = shownPlace(binary, terms);
      const more = binary.places.length > 1 ? ` (+${number(binary.places.length - 1)})` : "";
      return [line(placeName(place) + more), folderLine(place)];
    },
  },
];

const DUPLICATE_COLUMNS = [
  {
    name: "file",
    title: "Binary, and every place where it is",
    value: binaryName,
    cell(binary) {
      const items = placeItems(binary, 0, MOST_PLACES_IN_A_ROW);
      const rest = binary.places.length - items.length;
      return [
        binaryLink(binary, null, line(binaryName(binary))),
        element("ul", { className: "places" }, items),
        rest ? binaryLink(binary, null, `and ${counted(rest, "more place")}`) : null,
      ];
    },
  },
  numberColumn("copies", "Copies", 5.5, (binary) => copiesOf(binary).length),
  sizeColumn("size", "Size", (binary) => binary.size),
  sizeColumn("spare", "Spare", spareBytes),
];

const PATH_COLUMN = {
  name: "path",
  title: "Where",
  value: fullPath,
  cell: (row) => [pathText(row), element("div", { className: "faint small" }, position(row))],
};

function sentenceColumn(name, title, width) {
  return { name, title, width, value: (row) => row[name], cell: (row) => row[name] };
}

function duplicatesNote(binaries) {
  const spare = binaries.map(spareBytes);
  const total = spare.reduce((sum, bytes) => sum + (bytes ?? 0), 0);
  const sentences = [
    "Binaries that are stored as two or more separate files. A link is not a copy, and neither is",
    "an archive or a library with the binary inside.",
    "A symbolic link breaks if its file is removed.",
  ];
  if (total)
    sentences.push(`Keeping one copy of each, and its links, would free ${byteSize(total)}.`);
  if (spare.includes(null)) {
    sentences.push("Where the spare room is unknown, the catalogue cannot tell files from links.");
  }
  return sentences.join(" ");
}

/**
 * `sort` is a list's first order. `isFinding` marks one whose rows need someone's attention, and
 * `isUnknownInOldFiles` one that bifconv 0.1 did not fill.
 */
const LISTS = [
  { name: "binaries", title: "Binaries", columns: BINARY_COLUMNS, sort: "file" },
  {
    name: "kernels",
    title: "Kernels",
    note: () => "LDS is in bytes per work-group, scratch in bytes per item, and code in bytes.",
    columns: KERNEL_COLUMNS,
    sort: "kernel",
  },
  {
    name: "source",
    title: "With source",
    note: () => "Binaries that still hold the source code of their program.",
    columns: BINARY_COLUMNS,
    sort: "file",
  },
  {
    name: "duplicates",
    title: "Duplicates",
    note: duplicatesNote,
    columns: DUPLICATE_COLUMNS,
    sort: "-spare",
  },
  {
    name: "foreign",
    title: "Other formats",
    note: () => "GPU code that was recognised and counted, in formats that bifconv does not read.",
    columns: [PATH_COLUMN, sentenceColumn("what", "What", 16)],
    sort: "path",
    isUnknownInOldFiles: true,
  },
  {
    name: "unopened",
    title: "Not opened",
    note: () => "These were recognised and not opened. Binaries in them are not in this report.",
    columns: [PATH_COLUMN, sentenceColumn("what", "What", 12), sentenceColumn("reason", "Why")],
    sort: "path",
    isFinding: true,
    isUnknownInOldFiles: true,
  },
  {
    name: "problems",
    title: "Problems",
    note: () => "Files that are damaged or could not be read, and binaries with an error.",
    columns: [PATH_COLUMN, sentenceColumn("message", "Problem")],
    sort: "path",
    isFinding: true,
  },
];

function listView(list, found, state, isPrinting) {
  const rows = found.rows[list.name];
  const section = element("section", { id: list.name }, heading(list.title));
  if (list.note) section.append(paragraph("note faint", list.note(rows)));
  if (rows.length) {
    section.append(element("div", {}, table(list, found, state, isPrinting)));
  } else if (everything[list.name].length) {
    section.append(paragraph("empty", "No match."));
  } else if (list.isUnknownInOldFiles && catalogue.oldFileCount) {
    section.append(paragraph("empty", "Not known until the files are scanned again."));
  } else {
    section.append(paragraph("empty", "None."));
  }
  return section;
}
