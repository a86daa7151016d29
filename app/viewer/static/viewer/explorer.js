// Turns the query form and clicks on the shape into requests, and their answers into a picture.

import { curl, send } from "./api.js";
import * as panel from "./panel.js";
import { fieldRequest, neighborhoodRequest, parseLocation, pathRequest, routesOf } from "./queries.js";
import { Stage } from "./stage.js";

const { counted, element, formatLength } = panel;
const FIRST_REACH = 0.35;

export class Explorer {
  stage = new Stage(element("canvas"), (location) => this.#pick(location));
  record = null;
  #form = element("query");
  #fields = this.#form.elements;
  /** The answers behind the present picture, by request, so that one change does not ask for all again. */
  #answers = new Map();
  #running = null;
  #radiusMoved = false;

  constructor() {
    this.#form.onsubmit = (event) => event.preventDefault();
    this.#form.onchange = (event) => event.target !== this.#fields.reach && this.#refresh();
    // While the slider moves, each request is left to finish, or the picture would never change.
    this.#fields.reach.oninput = () => {
      this.#radiusFromSlider();
      if (this.#running) this.#radiusMoved = true;
      else this.#refresh();
    };
    this.#fields.radius.oninput = () => {
      this.#fields.reach.value = Math.sqrt(this.#fields.radius.value / (2 * this.stage.shape.radius));
    };
  }

  open(record, shape) {
    this.record = record;
    this.stage.show(shape);
    this.#fields.source.value = this.#fields.target.value = "";
    this.#fields.metric.replaceChildren(...record.metrics.map((metric) => new Option(metric)));
    this.#fields.reach.value = FIRST_REACH;
    this.#radiusFromSlider();
    panel.listRoutes(routesOf(record));
    this.#form.hidden = false;
    this.#refresh();
  }

  // Squared, which gives small radii more of the slider.
  #radiusFromSlider() {
    this.#fields.radius.value = Number((2 * this.stage.shape.radius * this.#fields.reach.value ** 2).toPrecision(3));
  }

  #pick(location) {
    const { mode, source, target } = this.#fields;
    const field = mode.value === "path" && source.value && !target.value ? target : source;
    target.value = "";
    field.value = [location].flat().join(", ");
    this.#refresh();
  }

  async #refresh() {
    this.#running?.abort();
    const running = (this.#running = new AbortController());
    this.#radiusMoved = false;
    this.#form.ariaBusy = true;
    const mode = this.#fields.mode.value;
    for (const part of this.#form.querySelectorAll("[data-modes]")) part.hidden = !part.dataset.modes.includes(mode);
    panel.showError(null);
    panel.showStatus("measuring", "Measuring");
    try {
      await this.#answer(this.#requests(mode), running.signal);
    } catch (error) {
      if (running.signal.aborted) return;
      this.#draw({});
      panel.showRequests([]);
      panel.showError(error.message);
    }
    if (running.signal.aborted) return;
    this.#running = null;
    this.#form.ariaBusy = false;
    panel.showStatus("measuring", null);
    if (this.#radiusMoved) this.#refresh();
  }

  /** What the form asks for: a request per route's id, and one named `field`. Also places the markers. */
  #requests(mode) {
    const { record } = this;
    const { metric, radius, underlay } = this.#fields;
    const source = parseLocation(this.#fields.source.value, record.vertex_count);
    const target = mode === "path" ? parseLocation(this.#fields.target.value, record.vertex_count) : null;
    this.stage.mark(element("marker-source"), source);
    this.stage.mark(element("marker-target"), target);
    const next = mode === "path" && source !== null && target === null ? "the target" : "a source";
    element("hint").textContent = `Click ${next} · drag to orbit · scroll to zoom · right-drag to pan`;

    if (source === null) return {};
    if (mode === "distance") return { field: fieldRequest(record, source, metric.value) };
    if (mode === "neighborhood") return { field: neighborhoodRequest(record, source, metric.value, radius.value) };
    const requests = {};
    for (const route of target === null ? [] : routesOf(record)) {
      if (this.#fields[route.id].checked) requests[route.id] = pathRequest(record, route, source, target);
    }
    if (underlay.checked) requests.field = fieldRequest(record, source, record.metrics[0]);
    return requests;
  }

  /** Draw each answer as it comes. One that fails is reported, and leaves the others standing. */
  async #answer(requests, signal) {
    const earlier = this.#answers;
    const answers = (this.#answers = new Map());
    const shown = {};
    for (const [name, request] of Object.entries(requests)) {
      shown[name] = earlier.get(curl(request));
      if (shown[name]) answers.set(curl(request), shown[name]);
    }
    panel.showRequests(Object.values(requests));
    // A neighbourhood stays until the next one comes, so that dragging its radius does not flicker.
    if (!requests.field || shown.field || this.#fields.mode.value !== "neighborhood") this.#draw(shown);
    await Promise.all(Object.entries(requests).filter(([name]) => !shown[name]).map(async ([name, request]) => {
      try {
        shown[name] = request.read(await send(request, { signal }));
        answers.set(curl(request), shown[name]);
      } catch (error) {
        signal.throwIfAborted();
        panel.showError(error.message);
      }
      this.#draw(shown);
    }));
  }

  #draw({ field, ...paths }) {
    const routes = routesOf(this.record);
    for (const route of routes) panel.showRoute(route, paths[route.id], paths[routes[0].id]);
    const arrived = routes.filter(({ id }) => paths[id]?.arrived);
    this.stage.shape.paint(field);
    this.stage.drawLines(arrived.map((route) => ({ ...route, points: paths[route.id].points })));
    panel.showLegend(field, this.stage.shape.isCloud);
    element("finding").textContent = field ? describe(field) : "";
  }
}

function describe({ inside, furthest, unreachable }) {
  const vertices = (count) => counted(count, "vertex", "vertices");
  if (inside !== undefined) return `${vertices(inside)} within the radius.`;
  const cutOff = unreachable ? ` ${vertices(unreachable)}, in grey, cannot be reached.` : "";
  return `The furthest vertex is ${formatLength(furthest)} away.${cutOff}`;
}
