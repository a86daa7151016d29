// A mesh or cloud as it is drawn: centred and scaled to radius 1 while still in doubles, since
// the GPU's floats cannot tell survey coordinates apart. A *point* is in the file's coordinates, a *place* in these.

import { BufferAttribute, BufferGeometry, Mesh, Points, Vector3 } from "../../vendor/three/three.min.js";
import { Finder } from "./finder.js";
import { frameOf } from "./framing.js";
import { shapeMaterial } from "./material.js";
import { shadingOf, sharpEdgesOf } from "./normals.js";
import { extended, subdivide } from "./subdivision.js";

const SPACING_SAMPLES = 31;
// In the cloud's spacings: the radius of a dot, and how far a path may lie behind dots and still be in front.
const DOT_RADIUS = 0.8;
const CLOUD_THICKNESS = 4;
// The same for a mesh, in its radii.
const MESH_THICKNESS = 0.002;
// A shape this many radii from the origin is a survey, in which Z is the height.
const SURVEY_OFFSET = 100;

/** The vertices that a face uses, or the points of a cloud that have a position. */
function drawnVertices(vertices, faces) {
  const isDrawn = new Uint8Array(vertices.length / 3);
  if (faces.length) for (const vertex of faces) isDrawn[vertex] = 1;
  else isDrawn.forEach((_, vertex) => (isDrawn[vertex] = Number.isFinite(vertices[3 * vertex])));
  return new Uint32Array(isDrawn.length).map((_, vertex) => vertex).filter((vertex) => isDrawn[vertex]);
}

export class Shape {
  sharpEdges = null;
  #parents = [];
  #finder;
  #cornerFinder;
  #values = null;

  constructor({ vertices, faces }) {
    const drawn = drawnVertices(vertices, faces);
    Object.assign(this, frameOf(vertices, drawn));
    this.vertices = vertices;
    this.count = vertices.length / 3;
    this.isCloud = faces.length === 0;
    this.strays = drawn.length - this.framed.length;
    this.isSurvey = Math.hypot(...this.centre) > SURVEY_OFFSET * this.radius;
    this.positions = this.toPlaces(vertices);

    const geometry = new BufferGeometry();
    const attribute = (name, values, size) => geometry.setAttribute(name, new BufferAttribute(values, size));
    let index = drawn;
    if (this.isCloud) {
      const spacing = this.#medianSpacing();
      [this.dotRadius, this.thickness] = [DOT_RADIUS * spacing, CLOUD_THICKNESS * spacing];
    } else {
      this.thickness = MESH_THICKNESS;
      ({ faces: index, parents: this.#parents } = subdivide(this.positions, faces));
      const { normals, creases, isAngular } = shadingOf(this.positions, faces, drawn.length);
      if (isAngular) this.sharpEdges = sharpEdgesOf(this.positions, faces);
      attribute("normal", extended(normals, 3, this.#parents), 3);
      attribute("crease", extended(creases, 1, this.#parents), 1);
      this.positions = extended(this.positions, 3, this.#parents);
    }
    attribute("position", this.positions, 3);
    attribute("value", new Float32Array(this.positions.length / 3).fill(-1), 1);
    geometry.setIndex(new BufferAttribute(index, 1));
    geometry.computeBoundingSphere();
    this.extent = geometry.boundingSphere.center.length() + geometry.boundingSphere.radius;
    this.object = new (this.isCloud ? Points : Mesh)(geometry, shapeMaterial(this));
    this.#finder = new Finder(this.positions, index);
    this.#cornerFinder = this.#parents.length ? new Finder(this.positions, faces) : this.#finder;

    const added = extended(vertices, 3, this.#parents).subarray(vertices.length);
    /** The points that were added inside large faces. */
    this.addedPoints = this.#parents.map((_, rank) => [...added.subarray(3 * rank, 3 * rank + 3)]);
  }

  /** Flat x, y, z of points, as places. One without a position, which is never drawn, goes to the centre. */
  toPlaces(coordinates) {
    const scaled = new Float32Array(coordinates.length);
    for (let i = 0; i < scaled.length; i++) scaled[i] = (coordinates[i] - this.centre[i % 3]) / this.radius || 0;
    return scaled;
  }

  placeOf(point) {
    return new Vector3(...point).sub(new Vector3(...this.centre)).divideScalar(this.radius);
  }

  /** A place as a point, without digits that a click cannot mean. */
  pointAt(place) {
    const decimals = Math.min(100, Math.max(0, Math.ceil(5 - Math.log10(this.radius))));
    return place.toArray().map((value, axis) => Number((value * this.radius + this.centre[axis]).toFixed(decimals)));
  }

  pointOf(vertex) {
    return [...this.vertices.subarray(3 * vertex, 3 * vertex + 3)];
  }

  /** The nearest corner of the face in which a place lies. */
  cornerAt(place) {
    return this.#cornerFinder.corner(place);
  }

  /** What a ray meets first, as `Finder` tells it. A dot, or a vertex on the outline, may be missed by `angle`. */
  hit(ray, angle) {
    if (this.isCloud) return this.#finder.point(ray, this.dotRadius, angle);
    return this.#finder.face(ray) ?? this.#cornerFinder.point(ray, 0, angle);
  }

  /** Whether the shape lies between the origin of a ray and a place on that ray. */
  hides(ray, place) {
    // Dots are widened, or a marker would blink through every gap between them.
    const hit = this.isCloud ? this.#finder.point(ray, 2 * this.dotRadius, 0) : this.#finder.face(ray);
    return hit !== null && hit.depth < place.distanceTo(ray.origin) - this.thickness;
  }

  /** Take a value for each vertex and, if there are any, for the added points. Without values the shape is grey. */
  setValues(values, addedValues) {
    this.#values = values && extended(values, 1, this.#parents);
    // A point between vertices that are out of reach is so too, wherever the server has moved it.
    addedValues?.forEach((value, rank) => {
      if (Number.isFinite(this.#values[this.count + rank])) this.#values[this.count + rank] = value;
    });
    const attribute = this.object.geometry.getAttribute("value");
    attribute.array.fill(-1);
    this.#values?.forEach((value, vertex) => {
      if (Number.isFinite(value)) attribute.array[vertex] = value / this.radius;
    });
    attribute.needsUpdate = true;
  }

  /** The value at a hit, interpolated between the corners. */
  valueAt({ corners, weights }) {
    return corners.reduce((sum, corner, k) => sum + weights[k] * this.#values[corner], 0);
  }

  #medianSpacing() {
    const { positions: at, framed } = this;
    const gaps = Array.from({ length: SPACING_SAMPLES }, (_, sample) => {
      const from = 3 * framed[Math.floor((sample * framed.length) / SPACING_SAMPLES)];
      let nearest = 1;
      for (let to = 0; to < at.length; to += 3) {
        const squared = (at[to] - at[from]) ** 2 + (at[to + 1] - at[from + 1]) ** 2 + (at[to + 2] - at[from + 2]) ** 2;
        if (squared > 0 && squared < nearest) nearest = squared;
      }
      return Math.sqrt(nearest);
    });
    return gaps.sort((a, b) => a - b)[SPACING_SAMPLES >> 1];
  }
}
