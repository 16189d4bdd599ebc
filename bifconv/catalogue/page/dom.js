// Making elements and wording numbers. Text from binaries reaches the page only as text nodes.

const NOT_RECORDED = "\u2013";
const numberFormat = new Intl.NumberFormat("en");

/** An element with these properties and children. A child is a node, text, or null for nothing. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat()) {
    if (child != null) made.append(child);
  }
  return made;
}

function byId(id) {
  return document.getElementById(id);
}

function faint(...children) {
  return element("span", { className: "faint" }, ...children);
}

function paragraph(className, ...children) {
  return element("p", { className }, ...children);
}

function heading(text) {
  return element("h2", { tabIndex: -1 }, text);
}

function code(text) {
  return text ? element("code", {}, text) : null;
}

/** One line that is cut short if it does not fit. Its tooltip has all of it. */
function line(text, className = "") {
  return element("div", { className: `line ${className}`, title: text }, element("bdi", {}, text));
}

/** Text that may wrap after each character that `separators` matches. */
function wrappable(text, separators) {
  const pieces = text.split(new RegExp(`(?<=${separators.source})`));
  return pieces.flatMap((piece) => [piece, element("wbr", {})]);
}

function number(value) {
  return value == null ? NOT_RECORDED : numberFormat.format(value);
}

function counted(count, singular, plural = `${singular}s`) {
  return `${number(count)} ${count === 1 ? singular : plural}`;
}

function byteSize(bytes) {
  if (bytes < 1000) return `${bytes} B`;
  let value = bytes;
  for (const unit of ["kB", "MB", "GB", "TB"]) {
    value /= 1000;
    if (value < 999.95 || unit === "TB") return `${value.toFixed(1)} ${unit}`;
  }
}

/** Text that sorts as people expect: driver 938.2 before 1084.4, and k2 before k10. */
function naturalKey(text) {
  return text.toLowerCase().replace(/\d+/g, (digits) => digits.padStart(10, "0"));
}

/** Orders numbers or natural keys. What is not recorded goes last in both directions. */
function compare(first, second, direction = 1) {
  if (first === second) return 0;
  if (first == null) return 1;
  if (second == null) return -1;
  return first < second ? -direction : direction;
}

/** `compute`, with its result remembered for each argument. */
function remembered(compute) {
  const results = new Map();
  return (argument) => {
    let result = results.get(argument);
    if (result === undefined) {
      result = compute(argument);
      results.set(argument, result);
    }
    return result;
  };
}
