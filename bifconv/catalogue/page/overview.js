// The first view: what was scanned, and charts of what matches the search. Each bar is a link.

const MOST_ROOTS = 10;
const LONGEST_FULL_SIZE_LABEL = 18;
/** A chart with more bars than this takes the page's whole width, in several columns. */
const MOST_BARS_IN_A_COLUMN = 14;
/** `bounds` are the highest values of the bins. One more bin takes what is above them. */
const HISTOGRAMS = [
  { column: "vgprs", title: "VGPRs (GPRs on TeraScale)", bounds: [8, 16, 24, 32, 48, 64, 84, 128] },
  { column: "sgprs", title: "SGPRs", bounds: [16, 24, 32, 48, 64, 80, 96] },
  { column: "lds", title: "LDS, bytes per group", bounds: [0, 256, 1024, 4096, 16384, 32768] },
  { column: "scratch", title: "Scratch, bytes per item", bounds: [0, 64, 256, 1024, 4096] },
];

/** Each bar has a `label` and a `count`. With an `address` it is a link. */
function barList(bars, wording = number) {
  const most = bars.reduce((highest, bar) => Math.max(highest, bar.count), 1);
  const items = bars.map(({ label, count, address }) => {
    const fill = element("span", { className: count ? "fill" : "" });
    fill.style.width = `${(100 * count) / most}%`;
    const labelClass = label.length > LONGEST_FULL_SIZE_LABEL ? "label long" : "label";
    const bar = element(
      address && count ? "a" : "div",
      { className: "bar" },
      element("bdi", { className: labelClass }, wrappable(label, /[:_]/)),
      element("span", {}, fill),
      element("span", { className: "number" }, wording(count)),
    );
    if (address && count) bar.href = address;
    return element("li", {}, bar);
  });
  return element("ul", { className: "bars" }, items);
}

/** A chart whose bars each add their `term` to the search, and lead to the list `view`. */
function chart(id, title, bars, view, found) {
  const typed = found.terms.map((term) => term.source);
  for (const bar of bars) {
    bar.address = addressOf({ view, q: [...new Set([...typed, bar.term])].join(" ") });
  }
  const isEmpty = !bars.some((bar) => bar.count);
  return element(
    "figure",
    { id: `chart-${id}`, className: bars.length > MOST_BARS_IN_A_COLUMN ? "wide" : "" },
    element("figcaption", {}, title),
    isEmpty ? paragraph("faint", "None recorded.") : barList(bars),
  );
}

/** A bar for each distinct value, in natural order. */
function tally(column, values) {
  const counts = new Map();
  for (const value of values) counts.set(value ?? null, (counts.get(value ?? null) ?? 0) + 1);
  const bars = [...counts].map(([value, count]) => ({
    label: value ?? "not recorded",
    key: value && naturalKey(value),
    term: exactTerm(column, value),
    count,
  }));
  return bars.sort((first, second) => compare(first.key, second.key));
}

/** A bundle counts once for each chip that it has a matching kernel for. */
function chipBars({ binaries, kernels }) {
  const chips = binaries.filter((binary) => !binary.kernels.length).flatMap(chipsOf);
  const seen = new Set();
  let binary = null;
  // The kernels of one binary are next to each other.
  for (const kernel of kernels) {
    if (kernel.binary !== binary) seen.clear();
    binary = kernel.binary;
    if (!seen.has(kernel.chip)) chips.push(kernel.chip);
    seen.add(kernel.chip);
  }
  return tally("chip", chips).sort((first, second) => second.count - first.count);
}

function contentBars(binaries) {
  return ["source", "ir", "il", "code", "debug"].map((kind) => ({
    label: CONTENTS[kind],
    term: exactTerm("holds", kind),
    count: binaries.filter((binary) => binary[kind] > 0).length,
  }));
}

function histogramBars({ column, bounds }, kernels) {
  const bars = [];
  let low = 0;
  for (const high of bounds) {
    const label = low === high ? `${low}` : `${number(low)}\u2013${number(high)}`;
    bars.push({ label, term: `${column}=${low}..${high}`, high, count: 0 });
    low = high + 1;
  }
  const top = bounds.at(-1);
  bars.push({ label: `over ${number(top)}`, term: `${column}>${top}`, high: Infinity, count: 0 });
  for (const kernel of kernels) {
    const value = kernel[column];
    if (value != null) bars.find((bar) => value <= bar.high).count += 1;
  }
  return bars;
}

function summary() {
  const { fileCount, binaries, kernels, places, roots } = catalogue;
  const bytes = binaries.reduce((sum, binary) => sum + binary.size, 0);
  const sentence =
    `The scan of ${counted(fileCount, "file")} found ` +
    `${counted(binaries.length, "distinct binary", "distinct binaries")} (${byteSize(bytes)}) ` +
    `in ${counted(places.length, "place")}, with ${counted(kernels.length, "kernel")}.`;
  const items = roots.slice(0, MOST_ROOTS).map((root) => {
    const when = root.scannedOn ? `scanned on ${root.scannedOn}` : "its scan did not finish";
    return element("li", {}, element("bdi", {}, root.path), faint(`, ${when}`));
  });
  if (roots.length > MOST_ROOTS) {
    items.push(element("li", {}, `and ${number(roots.length - MOST_ROOTS)} more`));
  }
  return [paragraph("lead", sentence), element("ul", { className: "roots" }, items)];
}

function overview(found) {
  const { binaries, kernels } = found.rows;
  const byField = (field) =>
    tally(
      field,
      binaries.map((binary) => binary[field]),
    );
  const binaryCharts = [
    chart("chip", "By chip", chipBars(found.rows), "binaries", found),
    chart("driver", "By driver", byField("driver"), "binaries", found),
    chart("format", "By format", byField("format"), "binaries", found),
    chart("holds", "By what they hold", contentBars(binaries), "binaries", found),
  ];
  const kernelCharts = HISTOGRAMS.map((histogram) =>
    chart(histogram.column, histogram.title, histogramBars(histogram, kernels), "kernels", found),
  );
  return element(
    "section",
    { id: "overview" },
    heading("Overview"),
    summary(),
    element("h3", {}, "Binaries"),
    paragraph(
      "note faint",
      "Each distinct binary counts once, and a bundle once for each of its chips. ",
      element("span", { className: "screen-only" }, "Choose a bar to list what it counts."),
    ),
    element("div", { className: "charts" }, binaryCharts),
    element("h3", {}, "Kernels, by their use of registers and memory"),
    element("div", { className: "charts histograms" }, kernelCharts),
  );
}
