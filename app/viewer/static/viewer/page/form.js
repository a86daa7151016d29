// The query form. It shows the state, and every edit is a change of the state.

import { LOOP_POINTS, nextStop, withText } from "../measuring/question.js";
import { amend, change, state } from "../state.js";
import { formatNumber, sentence, vertexWords } from "../words.js";
import { element, fill, write } from "./dom.js";

const SLIDER_DIGITS = 3;

const form = element("query");
const fields = form.elements;

/** Show a text of the state, but leave what is being typed alone until that text changes. */
function showText(input, text) {
  if (input.dataset.shown !== text) input.value = input.dataset.shown = text;
}

function showFault(input, note, fault, otherwise) {
  input.ariaInvalid = String(Boolean(fault));
  write(note, fault ? sentence(fault) : otherwise);
}

function showChoice(select, choices, chosen) {
  select.closest(".field").hidden = choices.length < 2;
  for (const option of select.options) option.hidden = option.disabled = !choices.includes(option.value);
  select.value = chosen;
}

function showStops({ stops, record }) {
  const [vertexWord] = vertexWords(record);
  const next = nextStop(stops);
  fill(element("stops"), "stop", stops, (row, stop) => {
    const [label, input, remove, note] = row.children;
    const landing = stop.vertex === undefined ? "the surface" : `${vertexWord} ${stop.vertex}`;
    row.dataset.role = stop.role;
    row.classList.toggle("next", stop === next);
    write(label, stop.label);
    input.name = input.id = label.htmlFor = stop.key;
    input.placeholder = `click, ${vertexWord} no. or x, y, z`;
    input.setAttribute("aria-describedby", (note.id = `${stop.key}-note`));
    input.onchange = () => change(withText(state, stop, input.value));
    showText(input, stop.text);
    showFault(input, note, stop.fault, stop.moved ? `Moved ${formatNumber(stop.moved, 4)} to reach ${landing}.` : "");
    remove.hidden = stop.role !== "via" && !(stop.role === "loop" && stops.length > LOOP_POINTS);
    remove.ariaLabel = `Remove ${stop.label}`;
    remove.onclick = () => change({ [stop.role]: state[stop.role].toSpliced(stop.rank, 1) });
  });
}

// The slider is squared, which gives small radii more of it.
function showRadius({ radius, field, shape, quantity }) {
  const { reach } = fields;
  write(element("radius-label"), { Distance: "Radius", Cost: "Max cost", Hops: "Max hops" }[quantity]);
  showText(fields.radius, state.radius);
  showFault(fields.radius, element("radius-note"), radius.fault);
  const widest = field?.furthest || 2 * shape.radius;
  reach.value = Math.sqrt((radius.value ?? 0) / widest);
  // A drag is one step for Back, however many values it passes.
  reach.oninput = () => {
    const move = reach.dataset.dragged ? amend : change;
    reach.dataset.dragged = "yes";
    move({ radius: formatNumber(widest * reach.value ** 2, SLIDER_DIGITS) });
  };
}

export function showForm(measurement) {
  form.hidden = !measurement;
  if (!measurement) return;
  const { tabs, tab, record } = measurement;
  for (const radio of fields.tab) radio.parentElement.hidden = !tabs.includes(radio.value);
  fields.tab.value = tab;
  write(element("distance-tab"), record.has_costs ? "Cost" : "Distance");
  for (const part of form.querySelectorAll("[data-tabs]")) part.hidden = !part.dataset.tabs.includes(tab);
  showStops(measurement);
  showChoice(fields.metric, measurement.metrics, measurement.metric);
  showChoice(fields.method, measurement.methods, measurement.method);
  showRadius(measurement);
  write(element("add-stop"), tab === "loop" ? "Add a point" : "Add a waypoint");
  element("add-stop").onclick = () => change(
    tab === "loop" ? { loop: [...measurement.stops.map((stop) => stop.text), ""] } : { via: [...state.via, ""] });
  element("clear").onclick = () => change(tab === "loop" ? { loop: [] } : { source: "", via: [], target: "" });
}

/** Enter in a field calls `retry`, since with the same text in it nothing else would happen. */
export function listenToForm(retry) {
  form.onsubmit = (event) => event.preventDefault();
  form.addEventListener("change", ({ target }) => (target.dataset.shown = target.value), { capture: true });
  for (const input of [...fields.tab, fields.metric, fields.method, fields.radius]) {
    input.onchange = () => change({ [input.name]: input.value });
  }
  fields.reach.onchange = () => delete fields.reach.dataset.dragged;
  form.addEventListener("keydown", ({ key, target }) => key === "Enter" && target.type === "text" && retry());

  // Leaving a field changes the page, which could move a button from under the press. So a field is left only
  // when the click has arrived, just before the button acts.
  const interrupts = ({ target }) => document.activeElement.type === "text" && target.closest("button");
  document.addEventListener("mousedown", (event) => interrupts(event) && event.preventDefault());
  document.addEventListener("click", (event) => interrupts(event) && document.activeElement.blur(), { capture: true });
}
