// How a shape is lit and how values become colours and isolines.

import { DoubleSide, ShaderMaterial, Vector3 } from "../../vendor/three/three.min.js";

/** Near to far, in sRGB. Lightness falls evenly, and the hues leave warm colours to the paths. */
export const RAMP = [
  [205, 236, 178], [118, 205, 170], [56, 170, 182], [44, 127, 184], [58, 84, 165], [72, 52, 128],
];

// `value` is negative where there is none. Across an unfolded face, the square of a distance less the square of
// the straight line to any fixed place is linear, so with `unfolds` that is interpolated, and isolines are round.
const VERTEX = `
  attribute float value, crease;
  uniform bool unfolds;
  uniform vec3 source;
  uniform float dotSize, thickness;
  varying float vValue, vKnown, vCrease;
  varying vec3 vNormal, vPlace, vOffset;
  void main() {
    vOffset = position - source;
    vKnown = step(0.0, value);
    vValue = vKnown * (unfolds ? value * value - dot(vOffset, vOffset) : value);
    vCrease = crease;
    vNormal = normalMatrix * normal;
    vPlace = (modelViewMatrix * vec4(position, 1.0)).xyz;
    #ifdef CLOUD
      // Dots are pushed back, or they would cover a line that runs through their centres.
      gl_Position = projectionMatrix * vec4(vPlace + thickness * normalize(vPlace), 1.0);
      gl_PointSize = clamp(dotSize / -vPlace.z, 2.0, 40.0);
    #else
      gl_Position = projectionMatrix * vec4(vPlace, 1.0);
    #endif
  }`;

const FRAGMENT = `
  uniform vec3 ramp[${RAMP.length}];
  uniform bool unfolds, endsAtScale;
  uniform float scaleEnd, scaleStep;
  varying float vValue, vKnown, vCrease;
  varying vec3 vNormal, vPlace, vOffset;

  const vec3 GREY = vec3(0.62, 0.65, 0.7);
  const vec3 LIGHT = normalize(vec3(-0.4, 0.6, 0.75));
  const float ISOLINE_DARKNESS = 0.45;

  vec3 colourAt(float level) {
    float place = clamp(level, 0.0, 0.9999) * ${RAMP.length - 1}.0;
    return mix(ramp[int(place)], ramp[int(place) + 1], fract(place));
  }

  void main() {
    float value = vValue / max(vKnown, 1e-6);
    if (unfolds) value = sqrt(max(0.0, value + dot(vOffset, vOffset)));
    float band = value / scaleStep;
    #ifdef CLOUD
      vec2 offset = vec2(2.0, -2.0) * (gl_PointCoord - 0.5);
      if (dot(offset, offset) > 1.0) discard;
      vec3 normal = normalize(vec3(offset, 1.0));
      // Dots are too coarse for a line, so each band has one colour.
      float isoline = 0.0;
      float shown = (floor(min(value, 0.9999 * scaleEnd) / scaleStep) + 0.5) * scaleStep;
    #else
      vec3 normal = normalize(vCrease > 0.0 ? cross(dFdx(vPlace), dFdy(vPlace)) : vNormal);
      normal = faceforward(normal, vPlace, normal);
      float pixels = abs(fract(band + 0.5) - 0.5) / max(fwidth(band), 1e-6);
      float isoline = (1.0 - smoothstep(0.3, 1.3, pixels)) * step(0.999, vKnown);
      float shown = value;
    #endif
    float lit = max(dot(normal, LIGHT), 0.0);
    if (vKnown > 0.5 && !(endsAtScale && value > scaleEnd * 1.00001)) {
      // A colour is read against the legend, so light changes it by a few per cent, and more only at the outline.
      float outline = pow(1.0 - min(abs(dot(normal, normalize(vPlace))), 1.0), 4.0);
      float shade = (0.89 + 0.15 * lit - 0.45 * outline) * (1.0 - ISOLINE_DARKNESS * isoline * step(0.5, band));
      gl_FragColor = vec4(colourAt(shown / scaleEnd) * shade, 1.0);
    } else {
      gl_FragColor = vec4(GREY * (0.4 + 0.5 * lit + 0.2 * abs(normal.z)), 1.0);
    }
  }`;

export function shapeMaterial({ isCloud, thickness }) {
  const uniforms = {
    ramp: RAMP.map((colour) => new Vector3(...colour).divideScalar(255)),
    source: new Vector3(), unfolds: false, endsAtScale: false, scaleEnd: 1, scaleStep: 1, dotSize: 1, thickness,
  };
  return new ShaderMaterial({
    vertexShader: VERTEX,
    fragmentShader: FRAGMENT,
    defines: isCloud ? { CLOUD: 1 } : {},
    uniforms: Object.fromEntries(Object.entries(uniforms).map(([name, value]) => [name, { value }])),
    side: DoubleSide,
    // Pushes the faces back, so that a wide line on them is not half buried.
    polygonOffset: true,
    polygonOffsetFactor: 4,
    polygonOffsetUnits: 4,
  });
}

/** Set a shape's colour scale from a field's `{ end, step, isPatch }` and, if it `unfolds`, its `source`. */
export function setScale(shape, { end, step, isPatch, unfolds, source }) {
  const { uniforms } = shape.object.material;
  uniforms.scaleEnd.value = end / shape.radius;
  uniforms.scaleStep.value = step / shape.radius;
  uniforms.endsAtScale.value = isPatch;
  uniforms.unfolds.value = unfolds;
  if (unfolds) uniforms.source.value = shape.placeOf(source);
}
