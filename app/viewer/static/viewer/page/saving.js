// A measurement as files: the path, the field, the patch and the picture.

import { nameOf } from "../words.js";
import { element, write } from "./dom.js";
import { headlineOf } from "./results.js";

const ROWS_PER_PART = 50_000;
// Long enough for a browser that first asks where to save.
const LINK_MILLISECONDS = 60_000;
// In the page's pixels.
const MARGIN = 16;
const FONT = "600 16px system-ui, sans-serif";

function download(record, ending, blob) {
  const href = URL.createObjectURL(blob);
  const stem = nameOf(record).replace(/\.\w+(\.gz)?$/, "");
  Object.assign(document.createElement("a"), { href, download: `${stem}-${ending}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), LINK_MILLISECONDS);
}

/** A row for each of `values`, at the vertex that `vertexAt(rank)` names. */
function table({ shape, quantity }, values, vertexAt) {
  const parts = [`vertex,x,y,z,${quantity.toLowerCase()}\n`];
  for (let start = 0; start < values.length; start += ROWS_PER_PART) {
    const rows = Array.from(values.slice(start, start + ROWS_PER_PART), (value, offset) => {
      const vertex = vertexAt(start + offset);
      return `${vertex},${shape.pointOf(vertex)},${Number.isFinite(value) ? value : "inf"}\n`;
    });
    parts.push(new Blob([rows.join("")]));
  }
  return new Blob(parts, { type: "text/csv" });
}

function polyline(points) {
  const lines = [...points.map((point) => `v ${point.join(" ")}`), `l ${points.map((_, rank) => rank + 1).join(" ")}`];
  return new Blob([`${lines.join("\n")}\n`], { type: "model/obj" });
}

/** For each button, the end of its file's name and how to make the file; nothing while there is no such answer. */
const FILES = {
  "save-path": ({ mainRoute }) => mainRoute && [`${mainRoute.key}.obj`, () => polyline(mainRoute.path.points)],
  "save-field": (measurement) => measurement.field && measurement.tab !== "neighborhood" &&
    ["field.csv", () => table(measurement, measurement.field.values, (vertex) => vertex)],
  "save-patch": (measurement) => measurement.patch &&
    ["patch.csv", () => table(measurement, measurement.patch.distances, (rank) => measurement.patch.vertices[rank])],
};

/** `finished()` resolves to the measurement once all its answers have come. */
export function showSaving(measurement, finished) {
  if (!measurement) return;
  write(element("save-path"), measurement.tab === "loop" ? "Loop as OBJ" : "Path as OBJ");
  for (const [id, fileOf] of Object.entries(FILES)) {
    element(id).disabled = !fileOf(measurement);
    element(id).onclick = async () => {
      const latest = await finished();
      const [ending, make] = (latest && fileOf(latest)) || [];
      if (make) download(latest.record, ending, make());
    };
  }
}

function drawMarkers(context) {
  for (const marker of element("markers").querySelectorAll(":not([hidden])")) {
    const look = getComputedStyle(marker);
    Object.assign(context, {
      fillStyle: look.backgroundColor, strokeStyle: look.borderColor, lineWidth: parseFloat(look.borderWidth),
      globalAlpha: look.opacity,
    });
    context.beginPath();
    context.arc(marker.offsetLeft, marker.offsetTop, (marker.offsetWidth - context.lineWidth) / 2, 0, 2 * Math.PI);
    context.fill();
    context.stroke();
  }
  context.globalAlpha = 1;
}

/** Download the picture as it is on the screen, with its markers, headline and legend. */
export async function savePicture(stage, measurement) {
  const source = stage.draw();
  const { width, height, clientWidth, clientHeight } = source;
  const context = new OffscreenCanvas(width, height).getContext("2d");
  const { backgroundColor, color } = getComputedStyle(document.body);
  context.scale(width / clientWidth, height / clientHeight);
  context.fillStyle = backgroundColor;
  context.fillRect(0, 0, clientWidth, clientHeight);
  context.drawImage(source, 0, 0, clientWidth, clientHeight);
  drawMarkers(context);
  Object.assign(context, { fillStyle: color, font: FONT, textBaseline: "top" });
  context.fillText(headlineOf(measurement).join(": "), MARGIN, MARGIN);
  if (measurement.field) {
    const legend = new Image();
    legend.src = `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(element("legend")))}`;
    await legend.decode();
    context.drawImage(legend, clientWidth - legend.width - MARGIN, clientHeight - legend.height - MARGIN);
  }
  download(measurement.record, "picture.png", await context.canvas.convertToBlob());
}
