// The value under the pointer. Inside a face it is first read off the picture, then measured by the server.

import { optionsOf, spotRequest } from "../measuring/requests.js";
import { Answers } from "../server/answers.js";
import { formatNumber, vertexWords } from "../words.js";
import { element, write } from "./dom.js";

const ESTIMATE_DIGITS = 3;

const inWords = (value, digits) => (Number.isFinite(value) ? formatNumber(value, digits) : "unreachable");

export class Readout {
  #answers = new Answers(() => this.#update());
  #measurement = null;
  #pixel = null;
  #stage;

  constructor(stage) {
    this.#stage = stage;
  }

  show(measurement) {
    this.#measurement = measurement;
    this.#update();
  }

  hover(pixel) {
    this.#pixel = pixel;
    this.#update();
  }

  #update() {
    const box = element("readout");
    const [label, value] = this.#answers.use((ask) => this.#reading(ask));
    box.hidden = !label;
    if (!label) return;
    write(box.firstElementChild, label);
    write(box.lastElementChild, value);
    const { clientWidth } = box.parentElement;
    const left = Math.min(Math.max(this.#pixel.x - box.offsetWidth / 2, 0), clientWidth - box.offsetWidth);
    Object.assign(box.style, { left: `${left}px`, top: `${this.#pixel.y}px` });
  }

  #reading(ask) {
    const hit = this.#pixel && this.#measurement?.field && this.#stage.under(this.#pixel);
    if (!hit) return [];
    const { record, shape, field, stops, metric, quantity } = this.#measurement;
    // Along edges, only vertices have a value.
    const vertex = hit.vertex ?? (metric === "surface" ? null : shape.cornerAt(hit.place));
    if (vertex !== null) return [`${quantity} at ${vertexWords(record)[0]} ${vertex}`, inWords(field.values[vertex])];
    const estimate = shape.valueAt(hit);
    if (!Number.isFinite(estimate)) return [quantity, inWords(estimate)];
    const { value } = ask(spotRequest(record, stops[0].location, optionsOf(this.#measurement), hit.point));
    return [quantity, value === undefined ? `≈ ${inWords(estimate, ESTIMATE_DIGITS)}` : inWords(value)];
  }
}
