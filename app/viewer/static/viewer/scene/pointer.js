// Tells a click from a drag, and follows a pointer that is at rest over the picture.

import { Vector2 } from "../../vendor/three/three.min.js";

const CLICK_SLACK = 5;

/** `onClick(pixel, event)` follows a press that never strayed. `onHover(pixel)` gets `null` when there is none. */
export function listenToPointer(canvas, onClick, onHover) {
  const pixelOf = (event) => new Vector2(event.offsetX, event.offsetY);
  let pressed = null;
  canvas.addEventListener("pointerdown", (event) => {
    pressed = event.isPrimary ? pixelOf(event) : null;
    // A finger cannot hover, so it reads a value by resting on the shape.
    onHover(pressed);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (event.buttons && pressed?.distanceTo(pixelOf(event)) > CLICK_SLACK) pressed = null;
    onHover(event.buttons ? pressed : pixelOf(event));
  });
  for (const type of ["pointerleave", "wheel"]) canvas.addEventListener(type, () => onHover(null), { passive: true });
  canvas.addEventListener("click", (event) => pressed && onClick(pressed, event));
}
