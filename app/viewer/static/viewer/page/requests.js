// The `curl` line behind each answer, with a button that copies it.

import { curl } from "../server/api.js";
import { element, fill, write } from "./dom.js";

async function copy(button, code) {
  getSelection().selectAllChildren(code);
  // Browsers offer the clipboard only over HTTPS and on loopback, and may refuse it there.
  const isCopied = await navigator.clipboard?.writeText(code.textContent).then(() => true, () => false);
  write(button, isCopied ? "Copied" : "Press Ctrl+C");
}

/** `settled()` resolves when every request is known. */
export function showRequests(listed, settled) {
  element("requests-section").hidden = listed.length === 0;
  fill(element("requests"), "request", listed, (row, { title, request }) => {
    const [name, button, code] = row.children;
    const line = request ? curl(request) : "";
    if (line !== code.textContent) write(button, "Copy");
    write(name, title);
    write(code, line);
    button.onclick = async () => {
      if (!request) await settled();
      if (code.isConnected && code.textContent) await copy(button, code);
    };
  });
}
