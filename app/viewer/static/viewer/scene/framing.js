// Which part of space a shape fills, leaving out the stray vertices that would shrink the rest to a speck.

const SAMPLES = 20_000;
// At most this share of the vertices are strays, and only if they are so many times as far out as all the others.
const STRAY_SHARE = 0.005;
const STRAY_REACH = 8;

/** The `centre` and `radius` of the box round the `drawn` vertices, and the `framed` ones that it holds. */
export function frameOf(vertices, drawn) {
  const stride = Math.ceil(drawn.length / SAMPLES);
  const sample = drawn.filter((_, rank) => rank % stride === 0);
  const sorted = (measure) => Float64Array.from(sample, measure).sort();
  const [x, y, z] = [0, 1, 2].map((axis) => sorted((vertex) => vertices[3 * vertex + axis])[sample.length >> 1]);
  const squaredReach = (vertex) =>
    (vertices[3 * vertex] - x) ** 2 + (vertices[3 * vertex + 1] - y) ** 2 + (vertices[3 * vertex + 2] - z) ** 2;
  const usual = sorted(squaredReach).at(-1 - Math.ceil(STRAY_SHARE * sample.length)) || Infinity;
  const framed = drawn.filter((vertex) => squaredReach(vertex) <= STRAY_REACH ** 2 * usual);

  const [lowest, highest] = [Math.min, Math.max].map((pick) =>
    [x, y, z].map((median, axis) => framed.reduce((end, vertex) => pick(end, vertices[3 * vertex + axis]), median)));
  return {
    centre: lowest.map((low, axis) => (low + highest[axis]) / 2 || 0),
    radius: Math.hypot(...lowest.map((low, axis) => highest[axis] - low)) / 2 || 1,
    framed,
  };
}
