// Smooth shading suits a scan, and crumples a machined part. Faces that touch a crease are therefore shaded flat.

import {
  BufferAttribute, BufferGeometry, EdgesGeometry, LineBasicMaterial, LineSegments, Vector3,
} from "../../vendor/three/three.min.js";

// A vertex is on a crease if one of its faces leans this far from their mean.
const CREASE_COSINE = Math.cos((30 * Math.PI) / 180);
// With this share of its vertices on creases, a shape is shaded flat all over.
const ANGULAR_SHARE = 0.1;
const SHARP_DEGREES = 40;
// Finding sharp edges is slow, and on more faces than this they would be too dense to help.
const MAX_OUTLINED_FACES = 100_000;

function forEachCorner(positions, faces, visit) {
  const [origin, normal, side] = [new Vector3(), new Vector3(), new Vector3()];
  for (let corner = 0; corner < faces.length; corner += 3) {
    origin.fromArray(positions, 3 * faces[corner]);
    side.fromArray(positions, 3 * faces[corner + 2]).sub(origin);
    normal.fromArray(positions, 3 * faces[corner + 1]).sub(origin).cross(side);
    for (let k = 0; k < 3; k++) visit(faces[corner + k], normal);
  }
}

/** Each vertex's unit normal, and in `creases` 1 where its faces are to be flat, as all are if it `isAngular`. */
export function shadingOf(positions, faces, usedCount) {
  const normals = new Float32Array(positions.length);
  const creases = new Float32Array(positions.length / 3);
  const mean = new Vector3();
  forEachCorner(positions, faces, (vertex, normal) => {
    mean.fromArray(normals, 3 * vertex).add(normal).toArray(normals, 3 * vertex);
  });
  for (let at = 0; at < normals.length; at += 3) mean.fromArray(normals, at).normalize().toArray(normals, at);
  forEachCorner(positions, faces, (vertex, normal) => {
    if (mean.fromArray(normals, 3 * vertex).dot(normal) < CREASE_COSINE * normal.length()) creases[vertex] = 1;
  });
  const isAngular = creases.reduce((sum, crease) => sum + crease, 0) > ANGULAR_SHARE * usedCount;
  return { normals, creases: isAngular ? creases.fill(1) : creases, isAngular };
}

/** Lines along the sharp edges, or `null`. They keep a part's form visible under colours, which are hardly lit. */
export function sharpEdgesOf(positions, faces) {
  if (faces.length > 3 * MAX_OUTLINED_FACES) return null;
  const mesh = new BufferGeometry().setAttribute("position", new BufferAttribute(positions, 3));
  const edges = new EdgesGeometry(mesh.setIndex(new BufferAttribute(faces, 1)), SHARP_DEGREES);
  return new LineSegments(edges, new LineBasicMaterial({ transparent: true, opacity: 0.55, depthWrite: false }));
}
