// Large faces are cut into smaller ones for drawing, because the distances at three far corners say little about
// what lies between them. The server is asked for the distances at the added vertices too.

// In radii of the shape: the longest edge that is left whole, first and at best.
const COARSEST_EDGE = 1;
const FINEST_EDGE = 0.06;
const MAX_ADDED = 12_000;

/**
 * The `faces` to draw, and the two `parents` between which each added vertex lies. Added vertices are numbered
 * after the shape's own. An edge is halved by its length alone, so the faces on its two sides agree.
 */
export function subdivide(positions, faces) {
  const count = positions.length / 3;
  const added = [];
  const parents = [];
  const middles = new Map();
  const at = (vertex, axis) => (vertex < count ? positions[3 * vertex + axis] : added[3 * (vertex - count) + axis]);
  const squared = (a, b) => (at(a, 0) - at(b, 0)) ** 2 + (at(a, 1) - at(b, 1)) ** 2 + (at(a, 2) - at(b, 2)) ** 2;

  function middleOf(a, b) {
    const key = Math.min(a, b) * (count + MAX_ADDED) + Math.max(a, b);
    if (!middles.has(key)) {
      middles.set(key, count + parents.length);
      parents.push([a, b]);
      for (let axis = 0; axis < 3; axis++) added.push((at(a, axis) + at(b, axis)) / 2);
    }
    return middles.get(key);
  }

  /** Whether the face could be cut down to `limit` with the vertices that are left. */
  function cut(a, b, c, limit, pieces) {
    const [ab, bc, ca] = [squared(a, b), squared(b, c), squared(c, a)];
    if (Math.max(ab, bc, ca) <= limit ** 2) return pieces.push(a, b, c) > 0;
    if (ab < bc || ab < ca) return cut(b, c, a, limit, pieces);
    if (parents.length === MAX_ADDED) return false;
    const middle = middleOf(a, b);
    return cut(a, middle, c, limit, pieces) && cut(middle, b, c, limit, pieces);
  }

  const small = new Uint32Array(faces.length);
  let smallCorners = 0;
  let large = [];
  for (let corner = 0; corner < faces.length; corner += 3) {
    const [a, b, c] = [faces[corner], faces[corner + 1], faces[corner + 2]];
    if (Math.max(squared(a, b), squared(b, c), squared(c, a)) > FINEST_EDGE ** 2) large.push(a, b, c);
    else for (const vertex of [a, b, c]) small[smallCorners++] = vertex;
  }

  let used = 0;
  for (let limit = COARSEST_EDGE; limit >= FINEST_EDGE; limit /= Math.SQRT2) {
    const pieces = [];
    let fits = true;
    for (let corner = 0; fits && corner < large.length; corner += 3) {
      fits = cut(large[corner], large[corner + 1], large[corner + 2], limit, pieces);
    }
    if (!fits) break;
    [large, used] = [pieces, parents.length];
  }
  if (used === 0) return { faces, parents: [] };
  const all = new Uint32Array(smallCorners + large.length);
  all.set(small.subarray(0, smallCorners));
  all.set(large, smallCorners);
  return { faces: all, parents: parents.slice(0, used) };
}

/** Values with `size` numbers a vertex, followed by the mean of each added vertex's parents. */
export function extended(values, size, parents) {
  if (parents.length === 0) return values;
  const all = new values.constructor(values.length + size * parents.length);
  all.set(values);
  parents.forEach(([a, b], rank) => {
    for (let k = 0; k < size; k++) all[values.length + size * rank + k] = (all[size * a + k] + all[size * b + k]) / 2;
  });
  return all;
}
