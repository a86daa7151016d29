// Paths as wide lines with a dark edging, faint where the shape hides them.

import { GreaterDepth, Line2, LineGeometry, LineMaterial } from "../../vendor/three/three.min.js";

const EDGING = { color: "#10141b", pixels: 2 };
const HIDDEN = { linewidth: 1.5, depthFunc: GreaterDepth, opacity: 0.35 };

// Kept for good, because the shader is compiled anew once no material uses it.
const materials = new Map();

function materialOf(look) {
  const key = JSON.stringify(look);
  // Transparent things are drawn last, so these must be too in order to cover a part's sharp edges.
  if (!materials.has(key)) materials.set(key, new LineMaterial({ depthWrite: false, transparent: true, ...look }));
  return materials.get(key);
}

/** The objects that draw `{ points, color, width }` polylines on a shape, the first on top. */
export function linesOf(shape, lines) {
  return lines.flatMap(({ points, color, width }, rank) => {
    if (points.length < 2) return [];
    const geometry = new LineGeometry().setPositions(shape.toPlaces(points.flat()));
    const line = (renderOrder, look) => Object.assign(new Line2(geometry, materialOf(look)), { renderOrder });
    const order = 1 + lines.length - rank;
    return [
      line(1, { color: EDGING.color, linewidth: width + EDGING.pixels }),
      line(order, { color, linewidth: width }),
      line(order, { color, ...HIDDEN }),
    ];
  });
}
