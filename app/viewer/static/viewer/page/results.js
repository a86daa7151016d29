// A measurement in words: the table of routes, the finding, the headline over the picture and the hint.

import { nextStop } from "../measuring/question.js";
import { change, state } from "../state.js";
import { countVertices, formatNumber, sentence, vertexWords } from "../words.js";
import { element, fill, write } from "./dom.js";

const PERCENT = { style: "percent", minimumFractionDigits: 2, signDisplay: "exceptZero" };

const amountOf = (path) => path.cost ?? path.length;

function showSwitch(box, key) {
  box.checked = !state.hide.includes(key);
  box.onchange = () => change({ hide: box.checked ? state.hide.filter((other) => other !== key) : [...state.hide, key] });
}

function amountInWords({ key, path }, record) {
  if (!path) return "–";
  if (!path.arrived) return key === "walk" ? "did not arrive" : "unreachable";
  return `${record.has_costs ? "cost " : ""}${formatNumber(amountOf(path))}`;
}

function detailOf({ about, path }, record) {
  if (path?.arrived && record.has_costs) return `${about}; its length is ${formatNumber(path.length)}`;
  return path?.joins ? `${about}; includes ${formatNumber(path.joins, 3)} from markers to corners` : about;
}

function showRoutes({ routes, record, tab }) {
  const least = Math.min(...routes.filter(({ path }) => path?.arrived).map(({ path }) => amountOf(path)));
  fill(element("routes"), "route", routes, (row, route) => {
    const [label, amount, detail, excess] = row.children;
    const [box, name] = label.children;
    box.hidden = tab === "loop";
    box.style.accentColor = route.color;
    showSwitch(box, route.key);
    write(name, route.name);
    write(amount, amountInWords(route, record));
    write(detail, detailOf(route, record));
    const isCompared = route.path?.arrived && least > 0 && amountOf(route.path) !== least;
    write(excess, isCompared ? (amountOf(route.path) / least - 1).toLocaleString("en", PERCENT) : "");
  });
}

function findingOf({ tab, field, patch, refusal, record, quantity }) {
  const [vertexWord] = vertexWords(record);
  if (refusal) return sentence(refusal);
  if (tab === "neighborhood") {
    if (!patch) return "";
    if (patch.vertices.length === 0) return `The patch is smaller than the faces here, so it holds no ${vertexWord}.`;
    return `${countVertices(record, patch.vertices.length)} within ${quantity === "Distance" ? "the radius" : "that limit"}.`;
  }
  if (!field) return "";
  const furthest = formatNumber(field.furthest);
  const reach = {
    Distance: `The furthest ${vertexWord} is ${furthest} away.`,
    Hops: `The furthest ${vertexWord} is ${furthest} hops away.`,
    Cost: `The highest cost is ${furthest}.`,
  }[quantity];
  return field.unreachable ? `${reach} ${countVertices(record, field.unreachable)} cannot be reached.` : reach;
}

/** The one result to keep in sight, as a label and a value, or nothing. */
export function headlineOf({ tab, routes, mainRoute, field, patch, refusal, record, quantity, radius }) {
  const route = mainRoute ?? routes.find(({ path }) => path);
  if (route) return [route.name, amountInWords(route, record)];
  if (refusal) return [routes[0].name, "none"];
  if (patch) {
    const limit = { Distance: `${radius.value}`, Cost: `a cost of ${radius.value}`, Hops: `${radius.value} hops` }[quantity];
    return [`Within ${limit}`, countVertices(record, patch.vertices.length)];
  }
  if (tab !== "distance" || !field) return [];
  return [{ Distance: "Furthest", Cost: "Highest cost", Hops: "Most hops" }[quantity], formatNumber(field.furthest)];
}

function hintOf({ tab, stops }) {
  const next = nextStop(stops);
  if (tab === "loop") return "Click points in order round a limb";
  if (next) return `Click ${{ source: "a source", via: "a waypoint", target: "the target" }[next.role]}`;
  return tab === "path" ? "Click to start again · Shift-click adds a waypoint" : "Click another source";
}

export function showResults(measurement) {
  const [label, value] = measurement ? headlineOf(measurement) : [];
  element("headline").hidden = !label;
  write(element("headline").firstElementChild, label);
  write(element("headline").lastElementChild, value);
  element("hint").hidden = !measurement;
  if (!measurement) return;
  write(element("hint").firstElementChild, hintOf(measurement));
  showRoutes(measurement);
  showSwitch(element("underlay"), "field");
  write(element("underlay-name"), `${measurement.quantity} from the source`);
  write(element("finding"), findingOf(measurement));
}
