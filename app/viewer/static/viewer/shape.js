// A mesh or cloud as it is drawn: centred and scaled to radius 1 while still in doubles, since
// the GPU's floats cannot tell survey coordinates apart.

import { BufferAttribute, BufferGeometry, Mesh, Points, Vector3 } from "../vendor/three/three.min.js";
import { shapeMaterial } from "./material.js";

const SPACING_SAMPLES = 31;

export class Shape {
  constructor({ vertices, faces }, [lowest, highest]) {
    this.vertices = vertices;
    this.count = vertices.length / 3;
    this.isCloud = faces.length === 0;
    this.centre = lowest.map((low, axis) => (low + highest[axis]) / 2);
    this.radius = Math.hypot(...lowest.map((low, axis) => highest[axis] - low)) / 2 || 1;
    this.positions = this.toScene(vertices);
    this.levels = new BufferAttribute(new Float32Array(this.count).fill(-1), 1);

    const geometry = new BufferGeometry();
    geometry.setAttribute("position", new BufferAttribute(this.positions, 3));
    geometry.setAttribute("level", this.levels);
    if (this.isCloud) {
      this.spacing = this.#medianSpacing();
    } else {
      geometry.setIndex(new BufferAttribute(faces, 1));
      geometry.computeVertexNormals();
    }
    this.object = new (this.isCloud ? Points : Mesh)(geometry, shapeMaterial(this.isCloud));
  }

  /** Flat x, y, z in the file's coordinates, to the scene's. */
  toScene(coordinates) {
    const scaled = new Float32Array(coordinates.length);
    for (let i = 0; i < scaled.length; i++) scaled[i] = (coordinates[i] - this.centre[i % 3]) / this.radius;
    return scaled;
  }

  /** A place in the scene as a point in the file's coordinates, without digits that a click cannot mean. */
  toFile(place) {
    const decimals = Math.min(100, Math.max(0, Math.ceil(5 - Math.log10(this.radius))));
    return place.toArray().map((value, axis) => Number((value * this.radius + this.centre[axis]).toFixed(decimals)));
  }

  /** Where a vertex number or a point lies in the scene. */
  place(location) {
    if (Array.isArray(location)) return new Vector3().fromArray(this.toScene(location));
    return new Vector3().fromArray(this.positions, 3 * location);
  }

  /** Colour by `{ distances, end, step }`, with an isoline every `step`; `null` clears. */
  paint(field) {
    const levels = this.levels.array.fill(-1);
    field?.distances.forEach((distance, vertex) => {
      if (Number.isFinite(distance)) levels[vertex] = distance / field.end;
    });
    if (field) this.object.material.uniforms.bands.value = field.end / field.step;
    this.levels.needsUpdate = true;
  }

  #medianSpacing() {
    const at = this.positions;
    const gaps = Array.from({ length: SPACING_SAMPLES }, (_, sample) => {
      const from = 3 * Math.floor((sample * this.count) / SPACING_SAMPLES);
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
