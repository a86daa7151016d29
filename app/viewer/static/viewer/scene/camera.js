// Where the eye is. A *view* is the eye and what it orbits, as six numbers in text; an empty one fits the shape.

import { Matrix4, OrbitControls, PerspectiveCamera, Raycaster, Vector2, Vector3 } from "../../vendor/three/three.min.js";

const FIELD_OF_VIEW = 30;
const HALF_HEIGHT = Math.tan((FIELD_OF_VIEW * Math.PI) / 360);
const FIT_MARGIN = 1.25;
const FIT_DIRECTIONS = { Y: [0.2, 0.25, 1], Z: [0.2, 0.7, 1] };
// In radii of the shape.
const CLOSEST = 1e-3;
const FURTHEST = 50;
const NEAR_PLANE_SHARE = 1 / 50;
const VIEW_DECIMALS = 5;

export class Camera {
  eye = new PerspectiveCamera(FIELD_OF_VIEW);
  /** The view that was last set or reported. */
  view = "";
  #size = new Vector2(1, 1);
  #world;
  #controls;

  /** `onMove()` follows every movement, and `onView(view)` the end of each of the user's gestures. */
  constructor(canvas, world, onMove, onView) {
    this.#world = world;
    this.#controls = Object.assign(new OrbitControls(this.eye, canvas), { zoomToCursor: true, minDistance: CLOSEST });
    let before;
    this.#controls.addEventListener("change", onMove);
    this.#controls.addEventListener("start", () => (before = this.#present()));
    this.#controls.addEventListener("end", () => before !== this.#present() && onView((this.view = this.#present())));
  }

  #present() {
    return [...this.eye.position, ...this.#controls.target].map((value) => Number(value.toFixed(VIEW_DECIMALS))).join();
  }

  resize(width, height) {
    this.#size.set(width, height);
    this.eye.aspect = width / height;
  }

  look(shape, up, view) {
    this.view = view;
    this.#world.rotation.x = up === "Z" ? -Math.PI / 2 : 0;
    this.#world.updateMatrixWorld();
    const given = view.split(",").map(Number);
    const numbers = given.length === 6 && given.every(Number.isFinite) ? given : [...this.#fitting(shape, up), 0, 0, 0];
    this.eye.position.fromArray(numbers);
    this.#controls.target.fromArray(numbers, 3);
    this.#controls.maxDistance = FURTHEST * shape.extent || FURTHEST;
    this.#controls.update();
  }

  /** Back off until every vertex but the strays is in view. */
  #fitting(shape, up) {
    const direction = new Vector3(...FIT_DIRECTIONS[up]).normalize();
    const toView = new Matrix4().lookAt(direction, new Vector3(), this.eye.up).invert().multiply(this.#world.matrixWorld);
    const place = new Vector3();
    let distance = 1;
    for (const vertex of shape.framed) {
      place.fromArray(shape.positions, 3 * vertex).applyMatrix4(toView);
      const reach = Math.max(Math.abs(place.x) / this.eye.aspect, Math.abs(place.y));
      distance = Math.max(distance, place.z + (FIT_MARGIN * reach) / HALF_HEIGHT);
    }
    return direction.multiplyScalar(distance);
  }

  /** Bring the matrices up to date, with clipping planes that hold the shape. */
  update(shape) {
    this.eye.near = NEAR_PLANE_SHARE * this.eye.position.distanceTo(this.#controls.target);
    this.eye.far = this.eye.position.length() + 2 * (shape.extent + shape.thickness);
    this.eye.updateProjectionMatrix();
    this.eye.updateMatrixWorld();
  }

  /** The angle that a pixel spans. */
  get pixelAngle() {
    return (2 * HALF_HEIGHT) / this.#size.y;
  }

  /** The pixel at which a place is seen, or `null` if it is behind the eye. */
  pixelOf(place) {
    const { x, y, z } = this.#world.localToWorld(place.clone()).project(this.eye);
    return Math.abs(z) > 1 ? null : new Vector2((1 + x) / 2, (1 - y) / 2).multiply(this.#size);
  }

  /** The ray through a pixel, among the shape's places. */
  rayThrough({ x, y }) {
    const caster = new Raycaster();
    caster.setFromCamera(new Vector2((2 * x) / this.#size.x - 1, 1 - (2 * y) / this.#size.y), this.eye);
    return caster.ray.applyMatrix4(this.#world.matrixWorld.clone().invert());
  }
}
