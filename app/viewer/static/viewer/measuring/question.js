// What the state asks about a shape, and how a click or a typed text changes the state.

import { parseLocation, parseRadius } from "./typing.js";

const TABS = ["path", "loop", "distance", "neighborhood"];
const METHODS = ["auto", "search", "exact"];
export const LOOP_POINTS = 3;

const oneOf = (choices, choice) => (choices.includes(choice) ? choice : choices[0]);

/** `{ value }`, or `{ value: null, fault }`. */
function attempt(parse, ...inputs) {
  try {
    return { value: parse(...inputs) };
  } catch (error) {
    return { value: null, fault: error.message };
  }
}

/** The fields that hold a location. `role` names the state's entry, and `rank` the place in it if that is a list. */
function stopsOf(tab, state) {
  const single = (role, label) => ({ key: role, role, label, text: state[role] });
  const listed = (role, label) => (text, rank) =>
    ({ key: `${role}-${rank + 1}`, role, rank, label: `${label} ${rank + 1}`, text });
  if (tab === "loop") {
    const length = Math.max(LOOP_POINTS, state.loop.length);
    return Array.from({ length }, (_, rank) => state.loop[rank] ?? "").map(listed("loop", "Point"));
  }
  const source = single("source", "Source");
  return tab === "path" ? [source, ...state.via.map(listed("via", "Via")), single("target", "Target")] : [source];
}

/** The state's text as values that suit this shape. Choices that it does not have fall back to its defaults. */
export function questionOf(state, record) {
  const tabs = TABS.filter((tab) => tab !== "loop" || (record.kind === "mesh" && !record.has_costs));
  const tab = oneOf(tabs, state.tab);
  const choosesMetric = tab === "distance" || tab === "neighborhood";
  const metrics = choosesMetric ? record.metrics : record.metrics.slice(0, 1);
  const metric = oneOf(metrics, state.metric);
  const choosesMethod = tab !== "loop" && metric === "surface" && !record.has_costs;
  const methods = choosesMethod ? METHODS : METHODS.slice(0, 1);
  const stops = stopsOf(tab, state).map((stop) => {
    const { value: location, fault } = attempt(parseLocation, stop.text, record);
    return { ...stop, location, fault };
  });
  return {
    tabs, tab, metrics, metric, methods, stops,
    method: oneOf(methods, state.method),
    radius: attempt(parseRadius, state.radius),
    hidden: state.hide,
    quantity: metric === "hops" ? "Hops" : record.has_costs ? "Cost" : "Distance",
  };
}

/** The changes that put a text into a stop's field. */
export function withText(state, { role, rank }, text) {
  if (rank === undefined) return { [role]: text };
  const length = Math.max(rank + 1, state[role].length);
  return { [role]: Array.from({ length }, (_, at) => (at === rank ? text : (state[role][at] ?? ""))) };
}

/** The first field that is empty or wrong. */
export const nextStop = (stops) => stops.find((stop) => stop.location === null || stop.fault);

/** The changes that a click makes. With every field filled, it extends a loop and starts anything else again. */
export function withClick(state, { tab, stops }, text, addsWaypoint) {
  const next = nextStop(stops);
  if (next) return withText(state, next, text);
  if (tab === "loop") return { loop: [...state.loop, text] };
  if (tab !== "path") return { source: text };
  return addsWaypoint ? { via: [...state.via, text] } : { source: text, via: [], target: "" };
}
