// The service's HTTP interface. A request is `{ path, method?, body?, accept? }`, so that it can be sent or shown.

import { askIn, element } from "../page/dom.js";

const KEY_ITEM = "graphwalks-key";
const NO_ANSWER = "The server did not answer. Check that it is still running.";
const NO_KEY = "A key is needed to use this server.";

const storedKey = () => sessionStorage.getItem(KEY_ITEM);
const address = (path) => new URL(path, document.baseURI).href;
const shellQuoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** The request as a line for a shell. It names the key's variable, never the key. */
export function curl({ path, body, accept }) {
  const words = ["curl", shellQuoted(address(path))];
  if (storedKey()) words.push('-H "Authorization: Bearer $GRAPHWALKS_API_KEY"');
  if (body) words.push("-H 'Content-Type: application/json' -d", shellQuoted(JSON.stringify(body)));
  if (accept) words.push("-H", shellQuoted(`Accept: ${accept}`), "-o distances.npy");
  return words.join(" ");
}

async function promptForKey() {
  const form = element("key-dialog").querySelector("form");
  element("key-note").textContent = storedKey()
    ? "The server refused that key. Try again."
    : "Enter its GRAPHWALKS_API_KEY. It is kept until this tab closes.";
  const isGiven = Boolean(await askIn(element("key-dialog")));
  if (isGiven) sessionStorage.setItem(KEY_ITEM, form.elements.key.value.trim());
  form.reset();
  return isGiven;
}

let keyPrompt = null;

/** Resolves to whether a key was given. Requests that are refused together share one prompt. */
const askForKey = () => (keyPrompt ??= promptForKey().finally(() => (keyPrompt = null)));

// XMLHttpRequest, because fetch cannot report an upload's progress.
function exchange({ path, method, body, accept }, { signal, onUpload, onDownload }) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const http = new XMLHttpRequest();
    http.open(method ?? (body ? "POST" : "GET"), address(path));
    http.responseType = "arraybuffer";
    if (storedKey()) http.setRequestHeader("Authorization", `Bearer ${storedKey()}`);
    if (accept) http.setRequestHeader("Accept", accept);
    http.upload.onprogress = (event) => onUpload?.(event.loaded / event.total);
    http.onprogress = (event) => onDownload?.(event.total ? event.loaded / event.total : undefined);
    http.onload = () => resolve(http);
    http.onerror = () => reject(new Error(NO_ANSWER));
    http.onabort = () => reject(signal.reason);
    const abort = () => http.abort();
    signal?.addEventListener("abort", abort);
    http.onloadend = () => signal?.removeEventListener("abort", abort);
    const isJson = body && !(body instanceof FormData);
    if (isJson) http.setRequestHeader("Content-Type", "application/json");
    http.send(isJson ? JSON.stringify(body) : body);
  });
}

/** `{ answer, header(name) }`. A refusal throws the server's own words, with its `code`. */
export async function sendForHeaders(request, options = {}) {
  let http = await exchange(request, options);
  while (http.status === 401 && (await askForKey())) http = await exchange(request, options);
  options.signal?.throwIfAborted();
  const header = (name) => http.getResponseHeader(name);
  const isJson = header("Content-Type")?.includes("json");
  const answer = isJson ? JSON.parse(new TextDecoder().decode(http.response)) : http.response;
  if (http.status < 400) return { answer, header };
  const words = http.status === 401 ? NO_KEY : answer?.detail;
  const refusal = new Error(words ?? `The server answered ${http.status} ${http.statusText}.`);
  throw Object.assign(refusal, { code: answer?.code });
}

/** The answer: parsed if it is JSON, otherwise an ArrayBuffer. */
export const send = async (request, options) => (await sendForHeaders(request, options)).answer;

export const meshPath = (id) => `meshes/${encodeURIComponent(id)}`;
