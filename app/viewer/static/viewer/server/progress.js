// Says what the server is busy with while the user waits.

import { dismiss, notify } from "../page/notices.js";
import { pause } from "../timing.js";
import { meshPath, send } from "./api.js";

const POLL_MILLISECONDS = 1000;
const COMPILING = "The server is still compiling, which takes about a minute on its first start";

/** A notice's text and share for a record that is being prepared. */
export function preparation(record, name) {
  if (record.stage === "queued") return { text: `Waiting for a turn to prepare ${name}` };
  const stage = record.stage ? `: ${record.stage.replace(/[-_.]+/g, " ").trim()}` : "";
  return { text: `Preparing ${name}${stage}`, share: record.progress };
}

const isCompiling = () => send({ path: "readyz" }).then(() => false, (error) => error.code === "not_ready");

let warming = null;

/** Resolves once the server is not compiling, to whether it was. */
export function untilWarm() {
  warming ??= (async () => {
    let waited = false;
    while (await isCompiling()) {
      waited = true;
      notify("compiling", { kind: "busy", text: COMPILING });
      await pause(POLL_MILLISECONDS);
    }
    dismiss("compiling");
    warming = null;
    return waited;
  })();
  return warming;
}

async function explainWait(id, signal) {
  let notice = {};
  while (!signal.aborted) {
    notify("measuring", { kind: "busy", text: "Measuring", ...notice });
    await pause(POLL_MILLISECONDS, signal);
    untilWarm();
    const record = await send({ path: meshPath(id) }, { signal });
    notice = record.status === "preparing" ? preparation(record, "the shape") : {};
  }
}

let waiting = null;

/** Say that answers about the shape with this id are awaited; `null` when none is. */
export function showMeasuring(id) {
  if (id === (waiting?.id ?? null)) return;
  waiting?.polling.abort();
  waiting = id && { id, polling: new AbortController() };
  // A server that fails here fails the awaited requests too, and they say so.
  if (id) explainWait(id, waiting.polling.signal).catch(() => {});
  else dismiss("measuring");
}
