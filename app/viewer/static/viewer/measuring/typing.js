// Numbers and locations as people type them. What cannot be read throws a sentence that says what to type.

import { vertexWords } from "../words.js";

const NUMBER = /^[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?$/i;
const COMMA_OR_THOUSANDS = /^[+-]?[1-9]\d{0,2},\d{3}$/;
const WITH_UNIT = /^[\d.,]+\s*([\p{L}"'′″]+\.?)$/u;

const tidy = (text) => text.replaceAll("−", "-").replace(/[()[\]]/g, " ").trim();
const toNumber = (word) => (NUMBER.test(word) ? Number(word.replace(",", ".")) : NaN);

/** A radius, or `null` for an empty field. */
export function parseRadius(text) {
  const word = tidy(text);
  if (!word) return null;
  if (COMMA_OR_THOUSANDS.test(word)) {
    throw new Error(`“${word}” can be read in two ways. Write ${word.replace(",", "")} or ${word.replace(",", ".")}.`);
  }
  const radius = toNumber(word);
  if (radius > 0 && radius < Infinity) return radius;
  const unit = word.match(WITH_UNIT)?.[1];
  if (unit) throw new Error(`Leave out “${unit}”. The radius is a number in the file’s own units.`);
  throw new Error("The radius must be a number above 0, such as 2.5.");
}

/** A vertex number, a point, or `null` for an empty field. */
export function parseLocation(text, record) {
  const tidied = tidy(text);
  if (!tidied) return null;
  if (/^\d+$/.test(tidied) && Number(tidied) < record.vertex_count) return Number(tidied);
  // Commas are decimal only where something else parts the coordinates.
  const spaced = tidied.split(/\s*;\s*|\s*,\s+|\s+,?/);
  const point = (spaced.length === 3 ? spaced : tidied.split(/[\s,]+/)).map(toNumber);
  if (point.length === 3 && point.every(Number.isFinite)) return point;
  const inPlan = (spaced.length === 2 ? spaced : tidied.split(",")).map(toNumber);
  if (record.terrain && inPlan.length === 2 && inPlan.every(Number.isFinite) && !COMMA_OR_THOUSANDS.test(tidied)) {
    return inPlan;
  }
  const [vertex] = vertexWords(record);
  const axes = record.terrain ? "x, y" : "x, y, z";
  throw new Error(`Give a ${vertex} number from 0 to ${record.vertex_count - 1}, or coordinates as ${axes}.`);
}
