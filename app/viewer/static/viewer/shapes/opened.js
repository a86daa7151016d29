// Loads the shape that the state names.

import { element, write } from "../page/dom.js";
import { dismiss, failure, notify } from "../page/notices.js";
import { Shape } from "../scene/shape.js";
import { meshPath, send } from "../server/api.js";
import { readGeometry } from "../server/binary.js";
import { amend, change, state } from "../state.js";
import { countVertices, counted, lineage, nameOf } from "../words.js";

/** The last shape that was open, as `{ record, shape, state }`. The viewer returns to it if another cannot be had. */
let held = null;
let loading = null;

async function fetchShape(id, signal) {
  const onDownload = (share) => notify("opening", { kind: "busy", text: "Loading the shape", share });
  onDownload();
  const record = await send({ path: meshPath(id) }, { signal });
  const geometry = await send({ path: `${meshPath(id)}/geometry?unused=nan` }, { signal, onDownload });
  return { record, shape: new Shape(readGeometry(geometry)) };
}

async function load(id, signal) {
  try {
    held = await fetchShape(id, signal);
    dismiss("opening");
    amend({});
  } catch (error) {
    if (signal.aborted) return;
    const wanted = state;
    loading.hasFailed = true;
    amend(held?.state ?? {});
    const missing = { kind: "error", text: `The server has no shape with the id ${id}. It may have been removed.` };
    notify("opening", error.code === "mesh_not_found" ? missing : failure(error, () => change(wanted)));
  }
}

/** The state's shape as `{ record, shape }`, or `null` until it has come. A new step tries a failed one again. */
export function openedShape(isStep) {
  const { shape: id } = state;
  if (!id) held = null;
  const isHeld = id === held?.record.id;
  if (loading && (isHeld || id !== loading.id || (isStep && loading.hasFailed))) {
    loading.fetching.abort();
    loading = null;
    dismiss("opening");
  }
  if (isHeld) {
    if (isStep) dismiss("opening");
    return Object.assign(held, { state });
  }
  if (id && !loading) {
    loading = { id, fetching: new AbortController() };
    load(id, loading.fetching.signal);
  }
  return null;
}

export function showSummary(opened) {
  element("empty").hidden = Boolean(opened) || Boolean(loading && !loading.hasFailed);
  write(element("choose"), opened ? nameOf(opened.record) : "Choose a stored shape");
  document.title = opened ? `${nameOf(opened.record)} · GraphWalks` : "GraphWalks";
  write(element("summary"), opened && factsOf(opened).join(" · "));
}

function factsOf({ record, shape }) {
  return [
    countVertices(record),
    ...(shape.isCloud ? [] : [counted(record.face_count, "face")]),
    counted(record.component_count, "piece"),
    ...lineage(record),
    ...(shape.strays ? [`${countVertices(record, shape.strays)} far out of view`] : []),
  ];
}
