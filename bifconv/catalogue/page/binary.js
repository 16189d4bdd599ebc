// The view of one binary: what it is, what it holds, where it is, and its kernels.

const ITEMS_AT_A_TIME = 200;
const FAMILIES = { amdil: "AMDIL", cpu: "x86 CPU", hsail: "HSAIL", hsa: "HSA" };

/** Labels and values. Those without a value are left out. */
function factList(facts) {
  const known = Object.entries(facts).filter(([, value]) => value != null);
  const items = known.flatMap(([label, value]) => [
    element("dt", {}, label),
    element("dd", {}, value),
  ]);
  return element("dl", { className: "facts" }, items);
}

function binaryFacts(binary) {
  const bits = binary.bits && `${binary.bits}-bit`;
  return factList({
    Format: [binary.format, FAMILIES[binary.family], bits].filter(Boolean).join(", "),
    Chip: chipsText(binary) ?? "not recorded",
    Target: binary.chip && binary.target,
    Driver: binary.driver ?? "not recorded",
    Stamp: binary.stamp,
    "Compile options": code(binary.compileOptions) ?? "none recorded",
    "Link options": code(binary.linkOptions),
    Size: counted(binary.size, "byte"),
    "SHA-256": code(binary.sha256),
  });
}

function contentsFigure(binary) {
  const bars = contentsOf(binary).map((kind) => ({ label: CONTENTS[kind], count: binary[kind] }));
  return element(
    "figure",
    { id: "contents" },
    element("figcaption", {}, "What it holds"),
    bars.length ? barList(bars, byteSize) : paragraph("faint", "Nothing that is recorded."),
  );
}

function kernelItem(kernel, isChosen) {
  const uses = [];
  if (kernel.target) uses.push(kernel.target);
  if (kernel.vgprs != null) uses.push(counted(kernel.vgprs, "VGPR"));
  if (kernel.sgprs != null) uses.push(counted(kernel.sgprs, "SGPR"));
  if (kernel.lds != null) uses.push(`${counted(kernel.lds, "byte")} of LDS`);
  if (kernel.scratch != null) uses.push(`${counted(kernel.scratch, "byte")} of scratch`);
  if (kernel.code != null) uses.push(`${counted(kernel.code, "byte")} of code`);
  if (kernel.groupSize) uses.push(`work-group size ${kernel.groupSize.replaceAll(",", "\u00d7")}`);
  const name = element("strong", {}, kernel.name);
  return element(
    "li",
    isChosen ? { id: "chosen", tabIndex: -1 } : {},
    element("code", {}, faint("kernel void "), name, kernel.parameters ?? "(?)"),
    element("div", { className: "faint small" }, uses.join(" \u00b7 ")),
  );
}

/**
 * A list of `count` items, of which `makeItems(start, end)` gives some. It shows those around the
 * item `wanted`, and more on request.
 */
function longList(className, count, makeItems, { step, wanted = 0 }) {
  let start = Math.floor(wanted / step) * step;
  let end = Math.min(start + step, count);
  const list = element("ul", { className }, makeItems(start, end));
  const earlier = element("button", {});
  const later = element("button", {});

  function labelButtons() {
    Object.assign(earlier, { hidden: start === 0, textContent: `${number(start)} before these` });
    Object.assign(later, { hidden: end === count, textContent: `${number(count - end)} more` });
  }

  function show(items, where) {
    list[where](...items);
    labelButtons();
    Object.assign(items[0], { tabIndex: -1 }).focus();
  }

  earlier.addEventListener("click", () => {
    start -= step;
    show(makeItems(start, start + step), "prepend");
  });
  later.addEventListener("click", () => {
    const first = end;
    end = Math.min(end + step, count);
    show(makeItems(first, end), "append");
  });
  labelButtons();
  return [earlier, list, later];
}

/** What is wrong in the files that hold a binary. In an archive, that may be another member. */
function fileProblems(binary) {
  const paths = new Set(binary.places.map((place) => place.path));
  const problems = catalogue.problems.filter((problem) => paths.has(problem.path));
  if (!problems.length) return null;
  const items = problems.map((one) => element("li", {}, pathText(one), `: ${one.message}`));
  return [
    element("h3", {}, "Problems in these files"),
    element("ul", { className: "items" }, items),
  ];
}

function binaryView(state, isPrinting) {
  const binary = catalogue.binaries.find((one) => one.sha256 === state.sha256);
  if (!binary) return element("section", {}, heading("This report has no such binary"));
  const { kernels, places } = binary;
  const chosen = kernels[state.kernel - 1];
  const step = isPrinting ? MOST_PRINTED_ROWS : ITEMS_AT_A_TIME;
  const wanted = Math.max(0, kernels.indexOf(chosen));
  const kernelItems = (start, end) =>
    kernels.slice(start, end).map((kernel) => kernelItem(kernel, kernel === chosen));
  return element(
    "section",
    { id: "binary" },
    heading(binaryName(binary)),
    element("div", { className: "halves" }, binaryFacts(binary), contentsFigure(binary)),
    element("h3", {}, `In ${counted(places.length, "place")}`),
    longList("places", places.length, (start, end) => placeItems(binary, start, end), { step }),
    fileProblems(binary),
    element("h3", {}, kernels.length ? counted(kernels.length, "kernel") : "No kernels"),
    longList("items signatures", kernels.length, kernelItems, { step, wanted }),
  );
}
