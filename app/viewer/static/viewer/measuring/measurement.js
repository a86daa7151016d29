// A question with the answers that have come so far. It is made anew after every change, and the page shows only it.

import { LOOP_POINTS } from "./question.js";
import {
  addedValuesRequest, fieldRequest, loopRequest, neighborhoodRequest, optionsOf, pathRequest, snapRequest,
} from "./requests.js";

const FIELD_ISOLINES = 25;
const PATCH_ISOLINES = 8;
const CLOUD_BANDS = 15;
// In radii of the shape. A point that moves less than this was on the surface, but for rounding.
const ROUNDING = 1e-4;

const LOOP = { key: "loop", name: "Taut loop", about: "closed, across faces", color: "#ffffff", width: 4 };

/** The paths to compare on a shape, the shortest kind first. */
function routesOf(record, { method }) {
  const links = record.kind === "cloud" ? "links" : "edges";
  return [
    {
      key: "surface", name: "Surface path", color: "#ffffff", width: 4,
      about: method === "exact" ? "exact, across faces" : "across faces",
      options: optionsOf({ metric: "surface", method }),
    },
    {
      key: "edges", name: record.kind === "cloud" ? "Link path" : "Edge path", color: "#ffb02e", width: 3,
      about: `${record.has_costs ? "cheapest" : "shortest"} along ${links}`,
      options: { metric: "edges", method: "search" },
    },
    {
      key: "walk", name: "Model’s walk", color: "#ff5fb0", width: 5,
      about: `raw beam search along ${links}`,
      options: { metric: "edges", method: "walk" },
    },
  ].filter(({ options }) => record.metrics.includes(options.metric));
}

/** A round distance between isolines. */
function stepFor(end, mostIsolines, least) {
  const rough = Math.max(end / mostIsolines, least);
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
}

export class Measurement {
  /** Each has its `point` on the shape, and once it `isPlaced` a `vertex` or else the nearest `corner` of its face. */
  stops;
  /** Each has its `path`, once that has come. */
  routes = [];
  /** The values to colour the shape by, with their scale. */
  field = null;
  /** The vertices of a neighbourhood. */
  patch = null;
  /** The requests to list, as `{ key, title, request }`. One that waits for another's answer has no `request` yet. */
  listed = [];
  /** The first error that is not about one field. */
  error = null;
  /** Why there is no loop. */
  refusal = null;
  #ask;

  constructor(question, { record, shape }, ask) {
    Object.assign(this, question, { record, shape });
    this.#ask = ask;
    this.stops = question.stops.map((stop) => this.#place(stop));
    if (this.tab === "loop") {
      this.routes = [this.#loop()];
      return;
    }
    if (this.tab === "path") this.routes = routesOf(record, question).map((route) => this.#route(route));
    const [source] = this.stops;
    if (source.location === null || source.fault) return;
    if (this.tab === "neighborhood") this.#neighborhood(source);
    else if (this.tab === "distance" || !this.hidden.includes("field")) this.#field(source);
  }

  /** The first route that is drawn. */
  get mainRoute() {
    return this.routes.find((route) => route.path?.arrived);
  }

  /** The answer, if it has come. `onRefusal` takes the server's reason why this query has none. */
  #answer(request, onRefusal) {
    const { value, error } = this.#ask(request);
    if (onRefusal && error?.code === "invalid_query") onRefusal(error.message);
    else this.error ??= error;
    return value;
  }

  #list(key, request) {
    this.listed.push({ key, title: request.title, request });
    return request;
  }

  #place(stop) {
    const { location } = stop;
    if (location === null) return stop;
    if (!Array.isArray(location)) return { ...stop, isPlaced: true, vertex: location, point: this.shape.pointOf(location) };
    let fault;
    const snap = this.#answer(snapRequest(this.record, location, this.metric), (reason) => (fault = reason));
    const isMarkedMeanwhile = location.length === 3 && !fault && !this.error;
    if (!snap) return { ...stop, fault, point: isMarkedMeanwhile ? location : undefined };
    // Kept with the answer, because finding it takes a pass over the faces.
    if (snap.vertex === undefined) snap.corner ??= this.shape.cornerAt(this.shape.placeOf(snap.point));
    return { ...stop, ...snap, isPlaced: true, moved: snap.moved > ROUNDING * this.shape.radius ? snap.moved : 0 };
  }

  /** The stops that are filled in, or `null` if one is wrong. An empty waypoint only waits for its click. */
  get #filledStops() {
    return this.stops.some((stop) => stop.fault) ? null : this.stops.filter((stop) => stop.location !== null);
  }

  #route(route) {
    const isShown = !this.hidden.includes(route.key);
    const stops = this.#filledStops;
    if (!isShown || stops?.[0]?.role !== "source" || stops.at(-1).role !== "target") return { ...route, isShown };
    if (!stops.every((stop) => stop.isPlaced)) {
      this.listed.push({ key: route.key, title: route.name });
      return { ...route, isShown };
    }
    return { ...route, isShown, path: this.#answer(this.#list(route.key, pathRequest(this.record, route, stops))) };
  }

  #loop() {
    const stops = this.#filledStops ?? [];
    if (stops.length < LOOP_POINTS) return LOOP;
    const request = this.#list(LOOP.key, loopRequest(this.record, LOOP, stops));
    return { ...LOOP, path: this.#answer(request, (reason) => (this.refusal = reason)) };
  }

  /** Colour the shape by the whole field, or by its part within a `radius`. */
  #field(source, radius) {
    const { record, shape } = this;
    const options = optionsOf(this);
    const request = fieldRequest(record, source.location, options, `${this.quantity} field`);
    const field = this.#answer(this.tab === "neighborhood" ? request : this.#list("field", request));
    const crossesFaces = this.metric === "surface";
    const hasAdded = crossesFaces && shape.addedPoints.length > 0;
    const addedValues = hasAdded ? this.#answer(addedValuesRequest(record, source.location, options, shape.addedPoints)) : [];
    if (!field || !addedValues || !source.isPlaced) return;
    const end = radius ?? (addedValues.reduce((a, b) => (b > a && b < Infinity ? b : a), field.furthest) || 1);
    const mostIsolines = shape.isCloud ? CLOUD_BANDS : radius ? PATCH_ISOLINES : FIELD_ISOLINES;
    this.field = {
      ...field, end,
      addedValues: hasAdded ? addedValues : null,
      step: stepFor(end, mostIsolines, this.metric === "hops" ? 1 : 0),
      isPatch: Boolean(radius),
      unfolds: crossesFaces && !record.has_costs,
      source: source.point,
    };
  }

  // The picture comes from the whole field, so that it follows the slider without waiting for the server.
  #neighborhood(source) {
    const { value: radius, fault } = this.radius;
    if (fault) return;
    this.#field(source, radius);
    if (radius === null) return;
    const request = neighborhoodRequest(this.record, source.location, optionsOf(this), radius, "Neighbourhood");
    this.patch = this.#answer(this.#list("patch", request));
  }
}
