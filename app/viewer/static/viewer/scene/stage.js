// The 3D picture: the shape, its colours, lines and markers. It draws only when something has changed.

import { Group, Scene, WebGLRenderer } from "../../vendor/three/three.min.js";
import { element, fill } from "../page/dom.js";
import { throttled } from "../timing.js";
import { Camera } from "./camera.js";
import { linesOf } from "./lines.js";
import { setScale } from "./material.js";

const MAX_PIXEL_RATIO = 2;
const SNAP_PIXELS = 10;
const MARKER_PIXELS = 7;
const FADE_MILLISECONDS = 100;

/** Give a group other children. The earlier ones free their buffers. */
function replaceChildren(group, children) {
  for (const child of group.children) child.geometry.dispose();
  group.clear();
  for (const child of children) group.add(child);
}

export class Stage {
  #world = new Scene();
  #body = new Group();
  #lines = new Group();
  #picture = {};
  #drawnFrom = {};
  #frame = 0;
  #canvas;
  #renderer;
  #camera;

  constructor(canvas, onView) {
    this.#canvas = canvas;
    this.#renderer = new WebGLRenderer({ canvas, antialias: true, alpha: true });
    this.#world.add(this.#body, this.#lines);
    this.#camera = new Camera(canvas, this.#world, () => this.#redraw(), onView);
    new ResizeObserver(() => this.#resize()).observe(canvas);
    canvas.addEventListener("webglcontextrestored", () => this.#redraw());
  }

  /** Make the picture `{ shape, up, view, field, lines, markers }`. Without a shape it is empty. */
  show(picture) {
    const { shape, up, view, field, lines = [], markers = [] } = (this.#picture = picture);
    this.#ifChanged("body", [shape], () => {
      for (const part of this.#body.children) part.material.dispose();
      replaceChildren(this.#body, [shape?.object, shape?.sharpEdges].filter(Boolean));
    });
    this.#ifChanged("lines", lines.map((line) => line.points), () => replaceChildren(this.#lines, linesOf(shape, lines)));
    fill(element("markers"), "marker", markers, (marker, { role }) => (marker.dataset.role = role));
    if (!shape) return;
    const look = () => this.#camera.look(shape, up, view);
    this.#ifChanged("axis", [shape, up], look);
    if (view !== this.#camera.view) look();
    this.#ifChanged("values", [shape, field?.values, field?.addedValues], () => {
      shape.setValues(field?.values, field?.addedValues);
    });
    this.#ifChanged("scale", [shape, field?.values, field?.end, field?.isPatch], () => field && setScale(shape, field));
    this.#placeMarkers();
  }

  /** Draw now, and return the canvas, which can be read until the browser next shows it. */
  draw() {
    const { shape } = this.#picture;
    if (shape) this.#placeMarkers();
    if (shape?.isCloud) {
      const pixels = (2 * shape.dotRadius * this.#renderer.getPixelRatio()) / this.#camera.pixelAngle;
      shape.object.material.uniforms.dotSize.value = pixels;
    }
    this.#renderer.render(this.#world, this.#camera.eye);
    return this.#canvas;
  }

  /** What is under a pixel, or `null`: a hit of the shape, with its `point` and any `vertex` that is close. */
  under(pixel) {
    const { shape, markers } = this.#picture;
    const { pixelAngle } = this.#camera;
    const hit = shape?.hit(this.#camera.rayThrough(pixel), SNAP_PIXELS * pixelAngle);
    if (!hit) return null;
    const gap = (vertex) => this.#camera.pixelOf(shape.placeOf(shape.pointOf(vertex)))?.distanceTo(pixel) ?? Infinity;
    const [nearest] = hit.corners.filter((corner) => corner < shape.count).sort((a, b) => gap(a) - gap(b));
    const isClose = shape.isCloud || (nearest !== undefined && gap(nearest) <= SNAP_PIXELS);
    const point = shape.pointAt(hit.place);
    const place = isClose ? shape.placeOf(shape.pointOf(nearest)) : hit.place;
    const isMarked = markers.some((marker) =>
      shape.placeOf(marker.point).distanceTo(place) <= MARKER_PIXELS * pixelAngle * hit.depth);
    return { ...hit, point, vertex: isClose ? nearest : null, isMarked };
  }

  #ifChanged(part, inputs, update) {
    const earlier = this.#drawnFrom[part];
    if (earlier?.length === inputs.length && earlier.every((input, rank) => input === inputs[rank])) return;
    this.#drawnFrom[part] = inputs;
    update();
    this.#redraw();
  }

  #forEachMarker(visit) {
    const { shape, markers = [] } = this.#picture;
    markers.forEach(({ point }, rank) => {
      const place = shape.placeOf(point);
      visit(element("markers").children[rank], this.#camera.pixelOf(place), place);
    });
  }

  #placeMarkers() {
    this.#camera.update(this.#picture.shape);
    this.#forEachMarker((marker, pixel) => {
      marker.hidden = !pixel;
      if (pixel) Object.assign(marker.style, { left: `${pixel.x}px`, top: `${pixel.y}px` });
    });
    this.#fadeMarkers();
  }

  // Not in every frame, since a ray through a large shape can take longer than one.
  #fadeMarkers = throttled(() => this.#forEachMarker((marker, pixel, place) => {
    if (pixel) marker.classList.toggle("behind", this.#picture.shape.hides(this.#camera.rayThrough(pixel), place));
  }), FADE_MILLISECONDS);

  #redraw() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      this.draw();
    });
  }

  #resize() {
    const { clientWidth, clientHeight } = this.#canvas;
    const { shape, up, view } = this.#picture;
    this.#renderer.setPixelRatio(Math.min(devicePixelRatio, MAX_PIXEL_RATIO));
    this.#renderer.setSize(clientWidth, clientHeight, false);
    this.#camera.resize(clientWidth, clientHeight);
    if (shape) this.#camera.look(shape, up, view);
    this.#redraw();
  }
}
