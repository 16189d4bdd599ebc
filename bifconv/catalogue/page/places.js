// Where a binary is, and which of those places are copies that take up room.

/** The path, and the archive members that lead on from it. */
function fullPath(place) {
  return place.within ? `${place.path} / ${place.within}` : place.path;
}

function lastSeparator(path) {
  return Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\"));
}

/** The folder, with its last separator, that every path in the report starts with. */
function findCommonFolder() {
  const { places, problems, unopened, foreign } = catalogue;
  let common = null;
  for (const { path } of [places, problems, unopened, foreign].flat()) {
    common ??= path.slice(0, lastSeparator(path) + 1);
    while (!path.startsWith(common)) {
      common = common.slice(0, lastSeparator(common.slice(0, -1)) + 1);
    }
  }
  return common ?? "";
}

const commonFolder = findCommonFolder();
const SHORTEST_LEFT_OUT = 12;
const isFolderLeftOut = commonFolder.length >= SHORTEST_LEFT_OUT;

/** A path as the page shows it. The page's head names the folder that is left out. */
function shortPath(path) {
  return isFolderLeftOut && path.startsWith(commonFolder) ? path.slice(commonFolder.length) : path;
}

/** The file's own name, or that of the innermost archive member. */
function placeName(place) {
  const path = fullPath(place);
  return path.slice(lastSeparator(path) + 1).trim();
}

/** The place that stands for a binary: a file of its own if it has one, and a link last of all. */
function mainPlace(places) {
  const real = places.filter((place) => !place.linkTarget);
  return real.find((place) => place.isWholeFile) ?? real[0] ?? places[0];
}

/** For each place that is a second name of a file, the place that counts as the file itself. */
function hardLinks(places) {
  const targets = new Set(places.map((place) => place.linkTarget));
  const files = places.filter((place) => place.storage && !place.linkTarget);
  // The name that a symbolic link points to is the one to keep.
  const preferred = files.filter((place) => targets.has(place.path));
  const firstNames = new Map();
  const originals = new Map();
  for (const place of [...preferred, ...files]) {
    const first = firstNames.get(place.storage) ?? place;
    firstNames.set(place.storage, first);
    if (first.path !== place.path) originals.set(place, first);
  }
  return originals;
}

/**
 * The separate files that are this binary and nothing else. A link takes no room, and an archive or
 * a library holds more than the binary, so neither is a copy.
 */
function copiesOf(binary) {
  const linked = hardLinks(binary.places);
  const wholeFiles = binary.places.filter((place) => place.isWholeFile);
  return wholeFiles.filter((place) => !place.linkTarget && !linked.has(place));
}

/** The bytes that keeping one copy would free, or null if some may be links. */
function spareBytes(binary) {
  const copies = copiesOf(binary);
  if (copies.some((place) => !place.storage)) return null;
  return (copies.length - 1) * binary.size;
}

/** Where in its file or archive member something is, or null if it is at the start. */
function position(place) {
  const words = [];
  if (place.section) words.push(`in section ${place.section}`);
  if (place.offset) words.push(`at byte ${number(place.offset)}`);
  return words.join(", ") || null;
}

/** What kind of place this is, and a note on it. `original` is the file behind a hard link. */
function describePlace(place, original) {
  const notes = [position(place)];
  let kind = place.storage ? "File" : "File or link";
  if (place.linkTarget) {
    kind = "Symbolic link";
    notes.unshift(`to ${shortPath(place.linkTarget)}`);
  } else if (original) {
    kind = "Hard link";
    notes.unshift(`the same file as ${shortPath(original.path)}`);
  } else if (!place.isWholeFile) {
    kind = "Inside a file";
  }
  return { kind, note: notes.filter(Boolean).join(", ") };
}

/** A path, which may wrap after each separator. */
function pathText(place) {
  const path = shortPath(fullPath(place));
  const nameStart = lastSeparator(path) + 1;
  const folders = faint(wrappable(path.slice(0, nameStart), /[/\\]/));
  const properties = { className: "path", title: fullPath(place) };
  return element("bdi", properties, folders, path.slice(nameStart));
}

/** Some places of a binary: its copies, then links to them, then the files that contain it. */
function placeItems(binary, start, end) {
  const linked = hardLinks(binary.places);
  const copies = new Set(copiesOf(binary));
  const wholeFiles = binary.places.filter((place) => place.isWholeFile);
  const ordered = [...new Set([...copies, ...wholeFiles, ...binary.places])];
  return ordered.slice(start, end).map((place) => {
    const { kind, note } = describePlace(place, linked.get(place));
    const label = element("span", { className: copies.has(place) ? "tag copy" : "tag" }, kind);
    const details = element("div", { className: "faint small" }, note);
    return element("li", {}, label, element("div", {}, pathText(place), details));
  });
}

/** The folder of a place on one line. If it does not fit, its start is cut. */
function folderLine(place) {
  const path = shortPath(fullPath(place));
  return line(path.slice(0, lastSeparator(path) + 1), "faint small keep-end");
}

const duplicated = new Set(
  catalogue.binaries.filter((binary) => binary.places.length > 1 && copiesOf(binary).length > 1),
);
