// What the viewer asks of the service, and how it reads the answers. A request with a `title` is listed on the page.

import { readDistances } from "../server/binary.js";

const NPY = "application/x-npy";
// A request that follows the pointer waits this long, so that only the place where it rests is asked about.
const REST_MILLISECONDS = 120;

/** Locations by their roles, and options, as a query string. */
function queryString(locations, options) {
  const named = Object.entries(locations).map(([role, at]) => [Array.isArray(at) ? `${role}_point` : role, at]);
  return String(new URLSearchParams([...named, ...Object.entries(options)])).replaceAll("%2C", ",");
}

export const optionsOf = ({ metric, method }) => (method === "auto" ? { metric } : { metric, method });

/** Where the server puts a point. A path from the point to itself tells that. */
export const snapRequest = (record, point, metric) => ({
  path: "paths",
  body: { mesh_id: record.id, source: point, target: point, metric, method: "search" },
  read: ({ paths: [path] }) => ({ point: path.points[0], vertex: path.vertices?.[0], moved: path.snap_distance }),
});

const gap = (from, to) => Math.hypot(...from.map((value, axis) => value - to[axis]));
const total = (values) => values.reduce((sum, value) => sum + value, 0);

/**
 * A path through the stops. One along edges runs between vertices, so a stop inside a face is joined to its
 * `corner` by a straight line in that face. These joins are part of the length.
 */
export function pathRequest(record, { name, options }, stops) {
  const isJoined = (stop) => options.metric === "edges" && stop.corner !== undefined;
  const ends = stops.map((stop) => (isJoined(stop) ? stop.corner : (stop.vertex ?? stop.location)));
  const [source, via, target] = [ends[0], ends.slice(1, -1), ends.at(-1)];
  const inLegs = stops.slice(1, -1).some(isJoined);
  const legEnds = inLegs ? stops : [stops[0], stops.at(-1)];
  const pairs = ends.slice(1).map((end, rank) => [ends[rank], end]);
  const body = { mesh_id: record.id, ...(inLegs ? { pairs } : { source, target, ...(via.length && { via }) }), ...options };

  function read({ paths: legs }) {
    if (!legs.every((leg) => leg.arrived)) return { arrived: false };
    const markerOf = (rank) => (isJoined(legEnds[rank]) ? [legEnds[rank].point] : []);
    const joins = total(legs.map(({ points }, rank) =>
      gap(markerOf(rank)[0] ?? points[0], points[0]) + gap(markerOf(rank + 1)[0] ?? points.at(-1), points.at(-1))));
    return {
      arrived: true,
      points: [...markerOf(0), ...legs.flatMap(({ points }, rank) => [...points, ...markerOf(rank + 1)])],
      length: joins + total(legs.map((leg) => leg.length)),
      cost: record.has_costs ? total(legs.map((leg) => leg.cost)) : null,
      joins,
    };
  }
  return { title: name, path: "paths", body, key: [body, stops.map((stop) => stop.location)], read };
}

export const loopRequest = (record, { name }, stops) => ({
  title: name,
  path: "loops",
  body: { mesh_id: record.id, locations: stops.map((stop) => stop.location) },
  read: (loop) => loop,
});

export const fieldRequest = (record, source, options, title) => ({
  title,
  path: `distances/${record.id}?${queryString({ source }, options)}`,
  accept: NPY,
  read(answer) {
    const values = readDistances(answer);
    const reached = values.filter(Number.isFinite);
    return { values, furthest: reached.reduce((a, b) => Math.max(a, b), 0), unreachable: values.length - reached.length };
  },
});

/** The same field at the points that were added inside large faces, as a matrix of one row. */
export const addedValuesRequest = (record, source, options, points) => ({
  path: `distances/${record.id}`,
  body: { sources: [source], targets: points, ...options },
  key: [source, options],
  accept: NPY,
  read: readDistances,
});

export const spotRequest = (record, source, options, target) => ({
  path: `distances/${record.id}?${queryString({ source, target }, options)}`,
  delay: REST_MILLISECONDS,
  read: ({ distances: [distance] }) => distance ?? Infinity,
});

export const neighborhoodRequest = (record, source, options, radius, title) => ({
  title,
  path: `neighborhoods/${record.id}?${queryString({ source }, { radius, ...options })}`,
  delay: REST_MILLISECONDS,
  read: (patch) => patch,
});
