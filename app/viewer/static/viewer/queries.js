// What the viewer asks of the service, and how it reads the answers.

import { readDistances } from "./binary.js";

const FIELD_ISOLINES = 30;
const NEIGHBORHOOD_ISOLINES = 10;

const SURFACE_PATH = {
  id: "surface", name: "Surface path", about: "across faces", color: "#ffffff", width: 4,
  options: { metric: "surface" },
};
const EDGE_PATH = {
  id: "edges", name: "Edge path", about: "shortest along edges", color: "#ffb02e", width: 3,
  options: { metric: "edges", method: "search" },
};
const WALK = {
  id: "walk", name: "Model’s walk", about: "raw beam search along edges", color: "#ff5fb0", width: 5,
  options: { metric: "edges", method: "walk" },
};

/** The paths to compare on a shape, the shortest kind first. */
export const routesOf = (record) =>
  [SURFACE_PATH, EDGE_PATH, WALK].filter(({ options }) => record.metrics.includes(options.metric));

/** A vertex number, a point, or `null` for an empty field. */
export function parseLocation(text, vertexCount) {
  const numbers = text.split(/[\s,;()[\]]+/).filter(Boolean).map(Number);
  if (numbers.length === 0) return null;
  if (numbers.length === 3 && numbers.every(Number.isFinite)) return numbers;
  if (numbers.length === 1 && Number.isInteger(numbers[0]) && numbers[0] >= 0 && numbers[0] < vertexCount) {
    return numbers[0];
  }
  throw new Error(`“${text}” is not a location. Give a vertex from 0 to ${vertexCount - 1}, or a point as x, y, z.`);
}

function queryString(source, options) {
  const parameters = new URLSearchParams({ [Array.isArray(source) ? "source_point" : "source"]: source, ...options });
  return String(parameters).replaceAll("%2C", ",");
}

/** The scale's end, and a round distance between isolines. */
function scaled(distances, end, mostIsolines) {
  const rough = (end || 1) / mostIsolines;
  const power = 10 ** Math.floor(Math.log10(rough));
  return { distances, end: end || 1, step: power * [1, 2, 5, 10].find((factor) => factor * power >= rough) };
}

export const pathRequest = (record, route, source, target) => ({
  title: route.name,
  path: "paths",
  body: { mesh_id: record.id, source, target, ...route.options },
  read: (answer) => answer.paths[0],
});

export const fieldRequest = (record, source, metric) => ({
  title: "Distance field",
  path: `distances/${record.id}?${queryString(source, { metric })}`,
  accept: "application/x-npy",
  read(answer) {
    const distances = readDistances(answer);
    const reached = distances.filter(Number.isFinite);
    const furthest = reached.reduce((a, b) => Math.max(a, b), 0);
    return { ...scaled(distances, furthest, FIELD_ISOLINES), furthest, unreachable: distances.length - reached.length };
  },
});

export const neighborhoodRequest = (record, source, metric, radius) => ({
  title: "Neighbourhood",
  path: `neighborhoods/${record.id}?${queryString(source, { radius, metric })}`,
  read(answer) {
    const distances = new Float64Array(record.vertex_count).fill(Infinity);
    answer.vertices.forEach((vertex, rank) => (distances[vertex] = answer.distances[rank]));
    return { ...scaled(distances, Number(radius), NEIGHBORHOOD_ISOLINES), inside: answer.vertices.length };
  },
});
