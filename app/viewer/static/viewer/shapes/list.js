// The stored shapes, newest first, to search, open and remove.

import { element, fill, write } from "../page/dom.js";
import { dismiss, failure, notify } from "../page/notices.js";
import { meshPath, send } from "../server/api.js";
import { amend, change, opening, state } from "../state.js";
import { countVertices, counted, lineage, nameOf, sentence, shortId } from "../words.js";

const PAGE_RECORDS = 1000;
const ROWS_AT_A_TIME = 50;
const OPENED_UNASKED_VERTICES = 100_000;
const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

const dialog = element("list-dialog");
const list = { records: [], isWhole: false, problem: null, rows: ROWS_AT_A_TIME, doomed: null };
let fetching = null;

const pageRequest = (limit, after) => ({
  path: `meshes?${new URLSearchParams({ order: "newest", limit, ...(after && { after }) })}`,
});

function factsOf(record) {
  const size = record.kind === "cloud" ? countVertices(record) : counted(record.face_count, "face");
  return [WHEN.format(new Date(record.created_at)), size, `id ${shortId(record.id)}`, ...lineage(record)].join(" · ");
}

function matches(record, words) {
  const text = [nameOf(record), record.id, record.kind, ...lineage(record)].join(" ").toLowerCase();
  return words.every((word) => text.includes(word));
}

function tally(found) {
  const { records, isWhole, problem, rows } = list;
  if (problem) return sentence(problem);
  if (!isWhole) return "Loading the list…";
  if (records.length === 0) return "No stored shapes.";
  if (found === 0) return "No shape matches.";
  return Math.min(found, rows) === records.length
    ? `${counted(records.length, "shape")}, newest first.`
    : `Showing ${Math.min(found, rows).toLocaleString("en")} of ${counted(records.length, "shape")}.`;
}

function show(changes = {}) {
  Object.assign(list, changes);
  const words = element("search").value.toLowerCase().split(/\s+/);
  const found = list.records.filter((record) => matches(record, words));
  const items = found.slice(0, list.rows).map((record) => ({ key: record.id, record }));
  fill(element("shapes"), "shape", items, (row, { record }) => {
    const [open, ask, confirmation] = row.children;
    const [, confirm, keep] = confirmation.children;
    write(open.firstElementChild, nameOf(record));
    write(open.lastElementChild, factsOf(record));
    open.ariaCurrent = String(record.id === state.shape);
    open.onclick = () => {
      dialog.close();
      if (record.id !== state.shape) change(opening(record.id));
    };
    confirmation.hidden = !(ask.hidden = record.id === list.doomed);
    ask.onclick = () => {
      show({ doomed: record.id });
      keep.focus();
    };
    keep.onclick = () => show({ doomed: null });
    confirm.onclick = () => removeShape(record.id).catch((error) => show({ problem: error.message }));
  });
  write(element("tally"), tally(found.length));
  element("more").hidden = found.length <= list.rows;
}

/** Fetch every page again, if the list is on the screen. */
export async function refreshList() {
  if (!dialog.open) return;
  fetching?.abort();
  const { signal } = (fetching = new AbortController());
  const records = [];
  show({ isWhole: false, problem: null });
  try {
    let after = null;
    do {
      const page = await send(pageRequest(PAGE_RECORDS, after), { signal });
      records.push(...page.meshes);
      after = page.next;
      show({ records, isWhole: !after });
    } while (after);
  } catch (error) {
    if (!signal.aborted) show({ problem: error.message });
  }
}

export async function removeShape(id) {
  await send({ path: meshPath(id), method: "DELETE" }).catch((error) => {
    if (error.code !== "mesh_not_found") throw error;
  });
  dismiss(id);
  if (id === state.shape) change(opening(""));
  show({ records: list.records.filter((record) => record.id !== id), doomed: null, problem: null });
}

/** If the address names no shape, open the newest that is quick to load. */
export async function openNewest() {
  if (state.shape) return;
  notify("opening", { kind: "busy", text: "Looking for stored shapes" });
  try {
    const { meshes } = await send(pageRequest(ROWS_AT_A_TIME));
    if (state.shape) return;
    dismiss("opening");
    amend({ shape: meshes.find((record) => record.vertex_count <= OPENED_UNASKED_VERTICES)?.id ?? "" });
  } catch (error) {
    notify("opening", { ...failure(error, openNewest), stays: true });
  }
}

export function listenToList() {
  element("choose").onclick = () => {
    element("search").value = "";
    Object.assign(list, { rows: ROWS_AT_A_TIME, doomed: null });
    dialog.showModal();
    refreshList();
  };
  element("search").oninput = () => show({ rows: ROWS_AT_A_TIME });
  element("more").onclick = () => show({ rows: list.rows + ROWS_AT_A_TIME });
  element("close-list").onclick = () => dialog.close();
}
