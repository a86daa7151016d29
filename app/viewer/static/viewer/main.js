// Chooses, uploads and opens shapes. The address's fragment is the open shape's id.

import { send } from "./api.js";
import { readGeometry } from "./binary.js";
import { Explorer } from "./explorer.js";
import { element, showError, showShapes, showStatus, showSummary } from "./panel.js";
import { Shape } from "./shape.js";

const LISTED_SHAPES = 200;
const OPENED_UNASKED_VERTICES = 100_000;

let explorer;
let records = [];
let loading = null;

/** Run one loading job at a time, with its failure in plain words. */
async function load(job) {
  loading?.abort();
  const { signal } = (loading = new AbortController());
  showError(null);
  try {
    await job(signal);
  } catch (error) {
    if (signal.aborted) return;
    showError(error.message);
  }
  showStatus("loading", null);
  showShapes(records, explorer.record?.id);
  element("empty").hidden = Boolean(explorer.record);
}

async function open(id, signal) {
  const path = `meshes/${encodeURIComponent(id)}`;
  const onDownload = (share) => showStatus("loading", "Loading the shape", share);
  onDownload();
  const record = await send({ path }, { signal });
  const geometry = readGeometry(await send({ path: `${path}/geometry` }, { signal, onDownload }));
  if (!records.some((known) => known.id === id)) records.unshift(record);
  history.replaceState(null, "", `#${id}`);
  showSummary(record);
  explorer.open(record, new Shape(geometry, record.bounds));
  element("tools").hidden = false;
  nameUpAxis();
}

async function upload(file, signal) {
  const body = new FormData();
  body.append("file", file);
  const onUpload = (share) => {
    if (share < 1) showStatus("loading", `Uploading ${file.name}`, share);
    else showStatus("loading", `Preparing ${file.name}`);
  };
  onUpload(0);
  const record = await send({ path: "meshes", body }, { signal, onUpload }).catch((error) => {
    throw new Error(`Could not open ${file.name}: ${error.message}`);
  });
  await open(record.id, signal);
}

async function start(signal) {
  records = (await send({ path: `meshes?limit=${LISTED_SHAPES}` }, { signal })).meshes;
  const id = location.hash.slice(1) || records.find((record) => record.vertex_count <= OPENED_UNASKED_VERTICES)?.id;
  if (id) await open(id, signal);
}

function nameUpAxis() {
  element("up").textContent = `${explorer.stage.up} is up`;
}

function uploadFirst([file]) {
  if (file) load((signal) => upload(file, signal));
}

function listen() {
  element("shapes").onchange = ({ target }) => load((signal) => open(target.value, signal));
  element("open").onclick = () => element("file").click();
  element("file").onchange = ({ target }) => {
    uploadFirst(target.files);
    target.value = "";
  };
  element("fit").onclick = () => explorer.stage.fit();
  element("up").onclick = () => {
    explorer.stage.turnUp(explorer.stage.up === "Y" ? "Z" : "Y");
    nameUpAxis();
  };
  element("error").lastElementChild.onclick = () => showError(null);
  window.onhashchange = () => load(start);
  window.ondragover = window.ondragleave = window.ondrop = (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", event.type === "dragover");
    if (event.type === "drop") uploadFirst(event.dataTransfer.files);
  };
}

try {
  explorer = new Explorer();
  listen();
  load(start);
} catch (error) {
  showError(`The viewer needs WebGL 2, which this browser did not start. ${error.message}`);
}
