// All that the page shows follows from its address, so Back, Forward and bookmarks work.

/** `view` names a list or is "binary". `sort` names a column, after a `-` if it descends. */
const DEFAULT_STATE = { view: "overview", q: "", sort: "", page: "1", sha256: "", kernel: "" };

function currentState() {
  return { ...DEFAULT_STATE, ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) };
}

function addressOf(state) {
  const given = Object.entries(state).filter(([key, value]) => `${value}` !== DEFAULT_STATE[key]);
  return `#${new URLSearchParams(given)}`;
}

function link(state, properties, ...children) {
  return element("a", { href: addressOf(state), ...properties }, ...children);
}

/** A link to a binary's own view. It keeps the search, so that the totals lead back to it. */
function binaryLink(binary, kernel, ...children) {
  const state = { view: "binary", sha256: binary.sha256, q: currentState().q };
  if (kernel) state.kernel = binary.kernels.indexOf(kernel) + 1;
  return link(state, {}, ...children);
}

/** Go to an address. A new step in the history remembers where the focus was. */
function visit(address, { replace = false } = {}) {
  if (address === (location.hash || "#")) return;
  if (replace) {
    history.replaceState(null, "", address);
  } else {
    const focused = document.activeElement;
    history.replaceState({ focusId: focused.id, focusLink: focused.getAttribute("href") }, "");
    history.pushState(null, "", address);
  }
  dispatchEvent(new Event("addresschange"));
}

/** Put the focus back where it was when the user left this step of the history. */
function restoreFocus() {
  const { focusId, focusLink } = history.state ?? {};
  const links = [...document.links];
  const target = byId(focusId) ?? links.find((one) => one.getAttribute("href") === focusLink);
  target?.focus({ preventScroll: true });
}
