// The 3D view: camera, drawing and picking. It draws only when something has changed.

import {
  GreaterDepth, Group, Line2, LineGeometry, LineMaterial, Matrix4, OrbitControls, PerspectiveCamera, Raycaster,
  Scene, Vector2, Vector3, WebGLRenderer,
} from "../vendor/three/three.min.js";

const FIELD_OF_VIEW = 30;
const HALF_HEIGHT = Math.tan((FIELD_OF_VIEW * Math.PI) / 360);
const CLICK_SLACK = 5;
const SNAP_PIXELS = 10;
const POINT_OVERLAP = 1.6;

function discard(group) {
  for (const child of group.children) {
    child.geometry.dispose();
    child.material.dispose();
  }
  group.clear();
}

export class Stage {
  shape = null;
  up = "Y";
  #world = new Scene();
  #body = new Group();
  #lines = new Group();
  #camera = new PerspectiveCamera(FIELD_OF_VIEW);
  #markers = new Map();
  #frame = 0;
  #canvas;
  #renderer;
  #controls;

  /** `onPick` gets the vertex number or the point under each click on the shape. */
  constructor(canvas, onPick) {
    this.#canvas = canvas;
    this.#renderer = new WebGLRenderer({ canvas, antialias: true, alpha: true });
    this.#world.add(this.#body, this.#lines);
    this.#controls = new OrbitControls(this.#camera, canvas);
    Object.assign(this.#controls, { zoomToCursor: true, minDistance: 1e-3, maxDistance: 50 });
    this.#controls.addEventListener("change", () => this.redraw());
    new ResizeObserver(() => this.#resize()).observe(canvas);

    let pressed = null;
    canvas.addEventListener("pointerdown", (event) => (pressed = new Vector2(event.offsetX, event.offsetY)));
    canvas.addEventListener("click", (event) => {
      const pixel = new Vector2(event.offsetX, event.offsetY);
      if (!this.shape || pixel.distanceTo(pressed) > CLICK_SLACK) return;
      const location = this.shape.isCloud ? this.#pickInCloud(pixel) : this.#pickOnMesh(pixel);
      if (location !== null) onPick(location);
    });
  }

  show(shape) {
    discard(this.#body);
    this.shape = shape;
    this.#body.add(shape.object);
    // Coordinates far from the origin are a survey's, in which Z is the height.
    this.turnUp(Math.hypot(...shape.centre) > 100 * shape.radius ? "Z" : "Y");
  }

  turnUp(axis) {
    this.up = axis;
    this.#world.rotation.x = axis === "Z" ? -Math.PI / 2 : 0;
    this.#world.updateMatrixWorld();
    this.fit();
  }

  /** Back off until every vertex is in view. */
  fit() {
    const camera = this.#camera;
    camera.position.set(0.2, this.up === "Z" ? 0.7 : 0.25, 1).normalize();
    camera.lookAt(0, 0, 0);
    const toView = new Matrix4().makeRotationFromQuaternion(camera.quaternion).invert();
    toView.multiply(this.#world.matrixWorld);
    const place = new Vector3();
    let distance = 1;
    for (let vertex = 0; vertex < this.shape.count; vertex++) {
      place.fromArray(this.shape.positions, 3 * vertex).applyMatrix4(toView);
      const reach = Math.max(Math.abs(place.x) / camera.aspect, Math.abs(place.y));
      distance = Math.max(distance, place.z + (1.18 * reach) / HALF_HEIGHT);
    }
    camera.position.multiplyScalar(distance);
    this.#controls.target.set(0, 0, 0);
    this.#controls.update();
    this.redraw();
  }

  /** Draw `{ points, color, width }` polylines, the first on top, and faintly where the shape hides them. */
  drawLines(lines) {
    discard(this.#lines);
    lines.forEach(({ points, color, width }, rank) => {
      if (points.length < 2) return;
      const geometry = new LineGeometry().setPositions(this.shape.toScene(points.flat()));
      // A cloud's dots would cover a line that runs through their centres.
      const looks = this.shape.isCloud
        ? [{ linewidth: width, depthTest: false }]
        : [{ linewidth: width }, { linewidth: 1.5, depthFunc: GreaterDepth, transparent: true, opacity: 0.3 }];
      for (const look of looks) {
        const line = new Line2(geometry, new LineMaterial({ color, depthWrite: false, ...look }));
        line.renderOrder = lines.length - rank;
        this.#lines.add(line);
      }
    });
    this.redraw();
  }

  /** Keep an element over a location; `null` hides it. */
  mark(element, location) {
    element.hidden = true;
    if (location === null) this.#markers.delete(element);
    else this.#markers.set(element, this.shape.place(location));
    this.redraw();
  }

  redraw() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      if (this.shape) this.#draw();
    });
  }

  #draw() {
    const camera = this.#camera;
    const distance = camera.position.length();
    camera.near = Math.max(distance - 1.5, camera.position.distanceTo(this.#controls.target) / 50);
    camera.far = distance + 1.5;
    camera.updateProjectionMatrix();
    if (this.shape.isCloud) {
      const size = (POINT_OVERLAP * this.shape.spacing * this.#canvas.height) / (2 * HALF_HEIGHT);
      this.shape.object.material.uniforms.pointSize.value = size;
    }
    this.#renderer.render(this.#world, camera);
    for (const [element, place] of this.#markers) {
      const { x, y, z } = this.#toScreen(place.clone());
      element.hidden = Math.abs(z) > 1;
      Object.assign(element.style, { left: `${x}px`, top: `${y}px` });
    }
  }

  #resize() {
    const { clientWidth, clientHeight } = this.#canvas;
    this.#renderer.setPixelRatio(Math.min(devicePixelRatio, 2));
    this.#renderer.setSize(clientWidth, clientHeight, false);
    this.#camera.aspect = clientWidth / clientHeight;
    this.redraw();
  }

  /** In place: x and y become pixels, and z a depth that is within -1 to 1 for what the camera sees. */
  #toScreen(place, width = this.#canvas.clientWidth, height = this.#canvas.clientHeight) {
    place.applyMatrix4(this.#world.matrixWorld).project(this.#camera);
    return place.set(((1 + place.x) * width) / 2, ((1 - place.y) * height) / 2, place.z);
  }

  /** A vertex if one is close to the click, otherwise the point inside the face. */
  #pickOnMesh(pixel) {
    const { clientWidth, clientHeight } = this.#canvas;
    const ray = new Raycaster();
    ray.setFromCamera(new Vector2((2 * pixel.x) / clientWidth - 1, 1 - (2 * pixel.y) / clientHeight), this.#camera);
    const [hit] = ray.intersectObject(this.shape.object);
    if (!hit) return null;
    const gap = (vertex) => pixel.distanceTo(this.#toScreen(this.shape.place(vertex)));
    const [nearest] = [hit.face.a, hit.face.b, hit.face.c].sort((a, b) => gap(a) - gap(b));
    return gap(nearest) <= SNAP_PIXELS ? nearest : this.shape.toFile(this.#world.worldToLocal(hit.point));
  }

  /** The frontmost dot that covers the click, or else the closest one nearby. */
  #pickInCloud(pixel) {
    const { clientWidth, clientHeight } = this.#canvas;
    const eye = this.#world.worldToLocal(this.#camera.position.clone());
    const dotRadius = (POINT_OVERLAP * this.shape.spacing * clientHeight) / (4 * HALF_HEIGHT);
    const place = new Vector3();
    let best = { vertex: null, miss: SNAP_PIXELS, depth: Infinity };
    for (let vertex = 0; vertex < this.shape.count; vertex++) {
      const depth = place.fromArray(this.shape.positions, 3 * vertex).distanceTo(eye);
      if (Math.abs(this.#toScreen(place, clientWidth, clientHeight).z) > 1) continue;
      const miss = Math.max(0, pixel.distanceTo(place) - Math.min(Math.max(dotRadius / depth, 2), 20));
      if (miss < best.miss || (miss === best.miss && depth < best.depth)) best = { vertex, miss, depth };
    }
    return best.vertex;
  }
}
