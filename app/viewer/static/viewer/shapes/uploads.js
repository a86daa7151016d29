// Uploads files one after another. They go on whatever else the user does, until they are cancelled.

import { element } from "../page/dom.js";
import { dismiss, failure, notify } from "../page/notices.js";
import { meshPath, send, sendForHeaders } from "../server/api.js";
import { preparation, untilWarm } from "../server/progress.js";
import { change, opening, state } from "../state.js";
import { pause } from "../timing.js";
import { counted } from "../words.js";
import { chosenFiles, droppedFiles, holdsShape, selfContained } from "./files.js";
import { refreshList, removeShape } from "./list.js";
import { askScanOptions, isScan } from "./scans.js";

const POLL_MILLISECONDS = 250;
const NAMES_SHOWN = 3;
const MEBIBYTE = 2 ** 20;

/** The first is under way. Each is `{ name, make(), options, drop }`, and the files of one drop share `drop`. */
const queue = [];
let cancelling = null;

function showProgress({ text, share }) {
  const waiting = queue.length - 1;
  const cancel = () => {
    queue.length = 1;
    cancelling.abort();
  };
  notify("upload", {
    kind: "busy", share,
    text: waiting ? `${text} (${waiting} more to come)` : text,
    action: { label: waiting ? "Cancel all" : "Cancel", run: cancel },
  });
}

async function store({ name, make, options, drop }, signal) {
  const file = await make();
  if (file.size > drop.maxBytes) {
    const [size, limit] = [file.size, drop.maxBytes].map((bytes) => Number((bytes / MEBIBYTE).toPrecision(3)));
    throw new Error(`It has ${size} MiB, and this server takes at most ${limit} MiB.`);
  }
  const body = new FormData();
  for (const [field, value] of Object.entries({ ...options, file })) body.append(field, value);
  const onUpload = (share) => showProgress(share < 1 ? { text: `Uploading ${name}`, share } : { text: `Reading ${name}` });
  const { answer, header } = await sendForHeaders({ path: "meshes?wait=false", body }, { signal, onUpload });
  return { record: answer, isNew: header("X-Created") === "true" };
}

/** The id of the stored and prepared shape. If that fails or is cancelled, nothing new stays on the server. */
async function upload(job, signal) {
  showProgress({ text: `Uploading ${job.name}` });
  let { record, isNew } = await store(job, signal);
  try {
    while (record.status === "preparing") {
      showProgress(preparation(record, job.name));
      await pause(POLL_MILLISECONDS, signal);
      record = await send({ path: meshPath(record.id) }, { signal });
    }
    if (record.status === "failed") throw new Error(record.error);
  } catch (error) {
    if (isNew && (signal.aborted || record.status === "failed")) await removeShape(record.id);
    throw error;
  }
  return record.id;
}

/** A drop's first shape opens, unless the user has gone to another since. Any other waits with a button. */
function present(id, { name, drop }) {
  const open = () => {
    dismiss(id);
    if (id !== state.shape) change(opening(id));
  };
  if (!drop.hasOpened && (!drop.shapeBefore || drop.shapeBefore === state.shape)) open();
  else notify(id, { kind: "news", text: `${name} is ready.`, action: { label: "Open", run: open } });
  drop.hasOpened = true;
}

async function work() {
  while (queue.length) {
    const [job] = queue;
    const { signal } = (cancelling = new AbortController());
    try {
      present(await upload(job, signal), job);
    } catch (error) {
      if (!signal.aborted) report(failure(error, null, `Could not open ${job.name}. `));
    }
    queue.shift();
    refreshList();
  }
  dismiss("upload");
}

const reports = [];

function report(notice) {
  reports.push(`upload-${reports.length}`);
  notify(reports.at(-1), notice);
}

function namesOf(entries) {
  const names = entries.slice(0, NAMES_SHOWN).map(({ file }) => file.name);
  const rest = entries.length - names.length;
  return new Intl.ListFormat("en").format(rest ? [...names, counted(rest, "other file")] : names);
}

async function enqueue(finding) {
  const shapeBefore = state.shape;
  for (const key of reports.splice(0)) dismiss(key);
  if (queue.length === 0) notify("upload", { kind: "busy", text: "Looking at the files" });
  untilWarm();
  const [entries, info] = await Promise.all([finding, send({ path: "info" })]);
  const shapes = entries.filter((entry) => holdsShape(entry, info.formats));
  const others = entries.filter((entry) => !shapes.includes(entry));
  if (shapes.length === 0) {
    const place = others.length ? namesOf(others) : "that folder";
    throw new Error(`There is no shape in ${place}. The formats are ${info.formats.join(", ")}.`);
  }
  const unused = others.filter(({ file }) => !file.name.endsWith(".bin"));
  if (unused.length) report({ kind: "news", text: `Left out ${namesOf(unused)}: only shapes are opened.` });

  const scans = shapes.map(({ file }) => file).filter(isScan);
  const scanOptions = scans.length ? await askScanOptions(scans) : null;
  const drop = { shapeBefore, maxBytes: info.limits.max_upload_bytes };
  const wasIdle = queue.length === 0;
  for (const entry of shapes) {
    const options = isScan(entry.file) ? scanOptions : {};
    if (options) queue.push({ name: entry.file.name, make: () => selfContained(entry, others), options, drop });
  }
  if (wasIdle) await work();
}

function take(finding) {
  enqueue(finding).catch((error) => {
    if (queue.length === 0) dismiss("upload");
    report(failure(error, error.code === "unauthorized" ? () => take(finding) : null));
  });
}

export function listenForFiles() {
  element("open").onclick = () => element("file").click();
  element("file").onchange = ({ target }) => {
    if (target.files.length) take(chosenFiles(target.files));
    target.value = "";
  };
  window.ondragover = window.ondragleave = window.ondrop = (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", event.type === "dragover");
    if (event.type === "drop") take(droppedFiles(event.dataTransfer));
  };
}
