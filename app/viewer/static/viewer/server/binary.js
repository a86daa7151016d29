// Readers for the two binary forms that the service writes. They are not general PLY or NPY readers.

const HEADER_END = "end_header\n";
const TRIANGLE_BYTES = 13;

/** `GET /meshes/{id}/geometry`: little-endian doubles, then triangles. */
export function readGeometry(buffer) {
  const header = new TextDecoder("latin1").decode(buffer.slice(0, 1024));
  const count = (element) => Number(header.match(`element ${element} (\\d+)`)?.[1] ?? 0);
  const vertexStart = header.indexOf(HEADER_END) + HEADER_END.length;
  const faceStart = vertexStart + 24 * count("vertex");
  const records = new DataView(buffer, faceStart);
  const faces = new Uint32Array(3 * count("face"));
  for (let corner = 0; corner < faces.length; corner++) {
    faces[corner] = records.getInt32(TRIANGLE_BYTES * Math.floor(corner / 3) + 1 + 4 * (corner % 3), true);
  }
  return { vertices: new Float64Array(buffer.slice(vertexStart, faceStart)), faces };
}

/** The floats of a `.npy` array, format 1.0, in one row. */
export function readDistances(buffer) {
  const start = 10 + new DataView(buffer).getUint16(8, true);
  const header = new TextDecoder("latin1").decode(buffer.slice(10, start));
  return header.includes("<f4") ? new Float32Array(buffer, start) : new Float64Array(buffer, start);
}
