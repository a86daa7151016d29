// The service's HTTP interface. A request is `{ path, body?, accept? }`, so that it can be sent or shown.

const KEY_ITEM = "graphwalks-key";
const NO_ANSWER = "The server did not answer. Check that it is still running.";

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

let keyPrompt = null;

/** Resolves to whether a key was given. Requests that are refused together share one prompt. */
function askForKey() {
  keyPrompt ??= new Promise((resolve) => {
    const dialog = document.getElementById("key-dialog");
    const form = dialog.querySelector("form");
    document.getElementById("key-note").textContent = storedKey()
      ? "The server refused that key. Try again."
      : "Enter its GRAPHWALKS_API_KEY. It is kept until this tab closes.";
    dialog.returnValue = "";
    dialog.onclose = () => {
      if (dialog.returnValue) sessionStorage.setItem(KEY_ITEM, form.elements.key.value.trim());
      form.reset();
      keyPrompt = null;
      resolve(Boolean(dialog.returnValue));
    };
    dialog.showModal();
  });
  return keyPrompt;
}

// XMLHttpRequest, because fetch cannot report an upload's progress.
function exchange({ path, body, accept }, { signal, onUpload, onDownload }) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const http = new XMLHttpRequest();
    http.open(body ? "POST" : "GET", address(path));
    http.responseType = "arraybuffer";
    if (storedKey()) http.setRequestHeader("Authorization", `Bearer ${storedKey()}`);
    if (accept) http.setRequestHeader("Accept", accept);
    http.upload.onprogress = (event) => onUpload?.(event.loaded / event.total);
    http.onprogress = (event) => onDownload?.(event.total ? event.loaded / event.total : undefined);
    http.onload = () => resolve(http);
    http.onerror = () => reject(new Error(NO_ANSWER));
    http.onabort = () => reject(signal.reason);
    signal?.addEventListener("abort", () => http.abort());
    const isJson = body && !(body instanceof FormData);
    if (isJson) http.setRequestHeader("Content-Type", "application/json");
    http.send(isJson ? JSON.stringify(body) : body);
  });
}

/** The answer: parsed if it is JSON, otherwise an ArrayBuffer. A refusal throws the server's own words. */
export async function send(request, options = {}) {
  let http = await exchange(request, options);
  while (http.status === 401 && (await askForKey())) http = await exchange(request, options);
  options.signal?.throwIfAborted();
  const isJson = http.getResponseHeader("Content-Type")?.includes("json");
  const answer = isJson ? JSON.parse(new TextDecoder().decode(http.response)) : http.response;
  if (http.status < 400) return answer;
  throw new Error(answer?.detail ?? `The server answered ${http.status} ${http.statusText}.`);
}
