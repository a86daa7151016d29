// The viewer's one state. It lives in the address, as `#ID?tab=…&source=…`, and the form and the picture follow it.
// Values are text as the user typed it, so a mistake too can be shown, corrected and undone.

import { throttled } from "./timing.js";

// Browsers refuse a page that rewrites its address more than about three times a second.
const AMEND_MILLISECONDS = 350;

const BLANK = {
  shape: "", tab: "", source: "", via: [], target: "", loop: [], radius: "", metric: "", method: "", hide: [],
  up: "", view: "",
};

function fromAddress() {
  const [shape, ...query] = location.hash.slice(1).split("?");
  const given = new URLSearchParams(query.join("?"));
  const read = ([name, blank]) => [name, Array.isArray(blank) ? given.getAll(name) : (given.get(name) ?? blank)];
  return { ...Object.fromEntries(Object.entries(BLANK).map(read)), shape };
}

function toAddress({ shape, ...rest }) {
  const pairs = Object.entries(rest).flatMap(([name, value]) => [value || []].flat().map((item) => [name, item]));
  const query = String(new URLSearchParams(pairs)).replaceAll("%2C", ",");
  return `#${shape}${query && "?"}${query}`;
}

export let state = fromAddress();
let listener;

const write = () => history.replaceState(null, "", toAddress(state));
const writeSoon = throttled(write, AMEND_MILLISECONDS);

/** Change the state in a step that Back undoes. */
export function change(changes) {
  const next = { ...state, ...changes };
  if (toAddress(next) !== toAddress(state)) {
    write();
    history.pushState(null, "", toAddress(next));
  }
  state = next;
  listener(true);
}

/** Change the state within the present step, as a drag does. */
export function amend(changes) {
  state = { ...state, ...changes };
  writeSoon();
  listener(false);
}

/** The changes that open a shape afresh, on the same tab. */
export const opening = (shape) => ({ ...BLANK, shape, tab: state.tab });

/** Call `follow(isStep)` after every change, whether it came from the page or from the address. */
export function watch(follow) {
  listener = follow;
  window.onpopstate = () => {
    state = fromAddress();
    listener(true);
  };
}
