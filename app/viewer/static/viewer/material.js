// How a shape is lit and how distances become colours and isolines.

import { DoubleSide, ShaderMaterial, Vector3 } from "../vendor/three/three.min.js";

/** Near to far, in sRGB. Lightness falls evenly, and the hues leave warm colours to the paths. */
export const RAMP = [
  [205, 236, 178], [118, 205, 170], [56, 170, 182], [44, 127, 184], [58, 84, 165], [72, 52, 128],
];

// `level` is the distance over the scale's end, and negative where there is none.
const VERTEX = `
  attribute float level;
  uniform float pointSize;
  varying float vLevel, vKnown;
  varying vec3 vNormal, vPlace;
  void main() {
    vKnown = step(0.0, level);
    vLevel = level * vKnown;
    vNormal = normalMatrix * normal;
    vPlace = (modelViewMatrix * vec4(position, 1.0)).xyz;
    gl_Position = projectionMatrix * vec4(vPlace, 1.0);
    gl_PointSize = clamp(pointSize / -vPlace.z, 2.0, 40.0);
  }`;

const FRAGMENT = `
  uniform vec3 ramp[${RAMP.length}];
  uniform float bands;
  varying float vLevel, vKnown;
  varying vec3 vNormal, vPlace;

  vec3 colourAt(float level) {
    float place = clamp(level, 0.0, 0.9999) * ${RAMP.length - 1}.0;
    return mix(ramp[int(place)], ramp[int(place) + 1], fract(place));
  }

  void main() {
    float level = vLevel / max(vKnown, 1e-6);
    #ifdef CLOUD
      vec2 offset = vec2(2.0, -2.0) * (gl_PointCoord - 0.5);
      if (dot(offset, offset) > 1.0) discard;
      vec3 normal = normalize(vec3(offset, 1.0));
      float isoline = 0.4 * step(1.0, mod(level * bands, 2.0));
    #else
      // Smooth normals are wrong at a crease and where the winding is mixed; there the face's own is used.
      vec3 facet = normalize(cross(dFdx(vPlace), dFdy(vPlace)));
      float agreement = dot(vNormal, facet) / max(length(vNormal), 1e-6);
      vec3 normal = normalize(mix(facet, vNormal * sign(agreement), smoothstep(0.8, 0.92, abs(agreement))));
      float band = level * bands;
      float pixels = abs(fract(band + 0.5) - 0.5) / max(fwidth(band), 1e-6);
      float isoline = (1.0 - smoothstep(0.3, 1.3, pixels)) * step(0.5, band) * step(0.999, vKnown);
    #endif
    vec3 colour = vKnown > 0.5 ? colourAt(level) * (1.0 - 0.4 * isoline) : vec3(0.62, 0.65, 0.7);
    vec3 light = normalize(vec3(-0.4, 0.6, 0.75));
    float diffuse = 0.44 + 0.46 * max(dot(normal, light), 0.0) + 0.22 * abs(normal.z);
    float gloss = pow(max(dot(normal, normalize(light + vec3(0.0, 0.0, 1.0))), 0.0), 40.0);
    gl_FragColor = vec4(colour * diffuse + 0.1 * gloss, 1.0);
  }`;

export function shapeMaterial(isCloud) {
  return new ShaderMaterial({
    vertexShader: VERTEX,
    fragmentShader: FRAGMENT,
    defines: isCloud ? { CLOUD: 1 } : {},
    uniforms: {
      ramp: { value: RAMP.map((colour) => new Vector3(...colour).divideScalar(255)) },
      bands: { value: 1 },
      pointSize: { value: 1 },
    },
    side: DoubleSide,
    // Pushes the faces back, so that a wide line on them is not half buried.
    polygonOffset: true,
    polygonOffsetFactor: 3,
    polygonOffsetUnits: 4,
  });
}
