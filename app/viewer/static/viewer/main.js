// Joins the parts. Whatever happens changes the state or brings an answer, and `render` then shows both.

import { Measurement } from "./measuring/measurement.js";
import { questionOf, withClick } from "./measuring/question.js";
import { element, write } from "./page/dom.js";
import { listenToForm, showForm } from "./page/form.js";
import { showLegend } from "./page/legend.js";
import { dismiss, failure, notify } from "./page/notices.js";
import { Readout } from "./page/readout.js";
import { showRequests } from "./page/requests.js";
import { showResults } from "./page/results.js";
import { savePicture, showSaving } from "./page/saving.js";
import { listenToPointer } from "./scene/pointer.js";
import { Stage } from "./scene/stage.js";
import { Answers } from "./server/answers.js";
import { showMeasuring, untilWarm } from "./server/progress.js";
import { listenToList, openNewest } from "./shapes/list.js";
import { openedShape, showSummary } from "./shapes/opened.js";
import { isScan } from "./shapes/scans.js";
import { listenForFiles } from "./shapes/uploads.js";
import { amend, change, state, watch } from "./state.js";
import { formatNumber } from "./words.js";

// A neighbourhood with no radius gets this share of the way to the furthest vertex.
const FIRST_RADIUS = { share: 0.2, digits: 2 };

const answers = new Answers(() => render());
let stage;
let readout;
let measurement = null;

const finished = () => answers.settled().then(() => measurement);

function upAxis() {
  if (["Y", "Z"].includes(state.up)) return state.up;
  const { record, shape } = measurement;
  return record.terrain || shape.isSurvey || isScan(record) ? "Z" : "Y";
}

function retry() {
  answers.forgetFailures();
  render();
}

function pictureOf({ shape, field, routes, stops }) {
  return {
    shape, field,
    up: upAxis(),
    view: state.view,
    lines: routes.filter(({ path }) => path?.arrived).map((route) => ({ ...route, points: route.path.points })),
    markers: stops.filter((stop) => stop.point),
  };
}

function render(isStep = false) {
  if (isStep) answers.forgetFailures();
  const opened = openedShape(isStep);
  measurement = answers.use((ask) => opened && new Measurement(questionOf(state, opened.record), opened, ask));
  if (measurement?.tab === "neighborhood" && measurement.field && !measurement.field.isPatch) {
    amend({ radius: formatNumber(FIRST_RADIUS.share * measurement.field.end, FIRST_RADIUS.digits) });
    return;
  }
  showSummary(opened);
  showForm(measurement);
  showResults(measurement);
  showSaving(measurement, finished);
  showRequests(measurement?.listed ?? [], finished);
  showLegend(measurement);
  stage.show(measurement ? pictureOf(measurement) : {});
  readout.show(measurement);
  element("tools").hidden = !measurement;
  if (measurement) write(element("up"), `${upAxis()} is up`);
  showMeasuring(answers.pending ? state.shape : null);
  if (measurement?.error) notify("answer", { ...failure(measurement.error, retry), stays: true });
  else dismiss("answer");
}

function pick(pixel, { shiftKey }) {
  const hit = measurement && stage.under(pixel);
  // The second click of a double-click lands on the marker of the first.
  if (!hit || hit.isMarked) return;
  // With costs, every path starts at a vertex.
  const vertex = hit.vertex ?? (measurement.record.has_costs ? measurement.shape.cornerAt(hit.place) : null);
  if (vertex !== null && measurement.stops.some((stop) => stop.vertex === vertex)) return;
  change(withClick(state, measurement, vertex === null ? hit.point.join(", ") : String(vertex), shiftKey));
}

function start() {
  try {
    stage = new Stage(element("canvas"), (view) => amend({ view }));
  } catch (error) {
    notify("webgl", failure(error, null, "The viewer needs WebGL 2, which this browser did not start. "));
    return;
  }
  readout = new Readout(stage);
  listenToPointer(element("canvas"), pick, (pixel) => readout.hover(pixel));
  listenToForm(retry);
  listenToList();
  listenForFiles();
  element("up").onclick = () => change({ up: upAxis() === "Y" ? "Z" : "Y", view: "" });
  element("fit").onclick = () => change({ view: "" });
  element("save-picture").onclick = async () => (await finished()) && savePicture(stage, measurement);
  watch(render);
  render();
  openNewest();
  // A server that starts with a sample shape stores it once it is warm.
  untilWarm().then((hasWaited) => hasWaited && openNewest());
}

start();
