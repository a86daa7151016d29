// Finds the face or the point of a cloud that a ray meets. Neighbours in a file are mostly neighbours in space,
// so a sphere round each run of them lets a ray skip most runs.

import { Vector3 } from "../../vendor/three/three.min.js";

// A multiple of three, so that a run holds whole faces.
const RUN_LENGTH = 384;
const ROUNDING = 1e-6;

export class Finder {
  #positions;
  #index;
  #runs = [];

  /** `index` lists the corners of the faces, or the points of the cloud. */
  constructor(positions, index) {
    this.#positions = positions;
    this.#index = index;
    const place = new Vector3();
    for (let start = 0; start < index.length; start += RUN_LENGTH) {
      const end = Math.min(start + RUN_LENGTH, index.length);
      const [low, high] = [this.#read(start), this.#read(start)];
      for (let at = start; at < end; at++) {
        low.min(this.#read(at, place));
        high.max(place);
      }
      const radius = low.distanceTo(high) / 2 + ROUNDING;
      this.#runs.push({ start, end, radius, centre: low.lerp(high, 0.5) });
    }
  }

  #read(at, place = new Vector3()) {
    return place.fromArray(this.#positions, 3 * this.#index[at]);
  }

  /** The first face along a ray: its `corners`, their `weights` at the `place` that is hit, and its `depth`. */
  face(ray) {
    const [a, b, c, hit] = [new Vector3(), new Vector3(), new Vector3(), new Vector3()];
    let best = null;
    for (const { start, end, centre, radius } of this.#runs) {
      if (ray.distanceToPoint(centre) > radius) continue;
      for (let at = start; at < end; at += 3) {
        if (!ray.intersectTriangle(this.#read(at, a), this.#read(at + 1, b), this.#read(at + 2, c), false, hit)) continue;
        const depth = hit.distanceTo(ray.origin);
        if (best && best.depth <= depth) continue;
        best = { corners: [...this.#index.subarray(at, at + 3)], weights: weightsAt(hit, a, b, c), place: hit.clone(), depth };
      }
    }
    return best;
  }

  /** The same for the first point within `size` of a ray, or else the closest that it misses by `angle` or less. */
  point(ray, size, angle) {
    const place = new Vector3();
    let best = { miss: angle, depth: Infinity };
    for (const { start, end, centre, radius } of this.#runs) {
      if (ray.distanceToPoint(centre) > radius + size + angle * (centre.distanceTo(ray.origin) + radius)) continue;
      for (let at = start; at < end; at++) {
        const depth = this.#read(at, place).distanceTo(ray.origin);
        const miss = Math.max(0, ray.distanceToPoint(place) - size) / depth;
        if (miss < best.miss || (miss === best.miss && depth < best.depth)) best = { at, miss, depth };
      }
    }
    const { at, depth } = best;
    return at === undefined ? null : { corners: [this.#index[at]], weights: [1], place: this.#read(at), depth };
  }

  /** Of the face in which a place lies, the nearest corner. */
  corner(place) {
    const [a, b, c] = [new Vector3(), new Vector3(), new Vector3()];
    let best = { at: 0, excess: Infinity };
    for (const { start, end, centre, radius } of this.#runs) {
      if (place.distanceTo(centre) > radius) continue;
      for (let at = start; at < end; at += 3) {
        // The weights are unsigned, so they add up to more than 1 anywhere outside the face.
        const [u, v, w] = weightsAt(place, this.#read(at, a), this.#read(at + 1, b), this.#read(at + 2, c));
        if (u + v + w - 1 < best.excess) best = { at, excess: u + v + w - 1 };
      }
    }
    const gap = (at) => this.#read(at).distanceTo(place);
    return this.#index[[best.at, best.at + 1, best.at + 2].sort((first, second) => gap(first) - gap(second))[0]];
  }
}

const [side, otherSide] = [new Vector3(), new Vector3()];
const spanned = (a, b, c) => side.subVectors(b, a).cross(otherSide.subVectors(c, a)).length();

function weightsAt(place, a, b, c) {
  const whole = spanned(a, b, c);
  return [spanned(place, b, c) / whole, spanned(a, place, c) / whole, spanned(a, b, place) / whole];
}
