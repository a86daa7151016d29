// The colour scale, with a tick at every isoline. It is an SVG that needs no style sheet, so that a saved
// picture can hold the same one.

import { RAMP } from "../scene/material.js";
import { formatNumber } from "../words.js";
import { element, fill, write } from "./dom.js";

// The bar's place in the SVG.
const BAR = { left: 22, width: 256 };
const LABEL_CHARACTERS = 36;

const legend = element("legend");
const stops = RAMP.map((colour, rank) => ({ key: String(rank), colour, offset: rank / (RAMP.length - 1) }));
fill(element("ramp"), "ramp-stop", stops, (stop, { colour, offset }) => {
  stop.setAttribute("offset", offset);
  stop.setAttribute("stop-color", `rgb(${colour})`);
});

export function showLegend(measurement) {
  const field = measurement?.field;
  legend.toggleAttribute("hidden", !field);
  if (!field) return;
  const { end, step } = field;
  const mark = measurement.shape.isCloud ? "a band" : "an isoline";
  write(element("legend-caption"), `${measurement.quantity}, with ${mark} every ${formatNumber(step)}`);
  const count = 1 + Math.floor(Number(formatNumber(end / step)));
  const ticks = Array.from({ length: count }, (_, rank) => ({ key: String(rank), rank, text: formatNumber(rank * step) }));
  const room = 2 + Math.max(...ticks.map(({ text }) => text.length));
  const labelled = [1, 2, 5, 10].find((every) => (room * count) / every <= LABEL_CHARACTERS) ?? count - 1;
  fill(element("ticks"), "tick", ticks, (tick, { rank, text }) => {
    tick.setAttribute("transform", `translate(${BAR.left + (BAR.width * rank * step) / end})`);
    write(tick.lastElementChild, rank % labelled ? "" : text);
  });
}
