// Messages over the picture. Each has a key, under which it is changed or taken away.

import { sentence } from "../words.js";
import { element, fill, write } from "./dom.js";

const notices = new Map();

function show() {
  fill(element("notices"), "notice", [...notices.values()], (box, { key, kind, text, share, action, stays }) => {
    const [words, bar, button, close] = box.children;
    box.className = `notice ${kind}`;
    box.role = kind === "error" ? "alert" : "status";
    write(words, text);
    bar.hidden = !Number.isFinite(share);
    if (!bar.hidden) {
      bar.firstElementChild.value = share;
      write(bar.lastElementChild, share.toLocaleString("en", { style: "percent" }));
    }
    button.hidden = !action;
    write(button, action?.label);
    button.onclick = action?.run;
    close.hidden = kind === "busy" || Boolean(stays);
    close.onclick = () => dismiss(key);
  });
}

/** Show `{ kind, text, share?, action?: { label, run }, stays? }`. The kind is `busy`, `news` or `error`. */
export function notify(key, notice) {
  notices.set(key, { key, ...notice });
  show();
}

export function dismiss(key) {
  if (notices.delete(key)) show();
}

/** The notice for a failed request, with a button that runs `retry` if there is one. */
export function failure(error, retry, context = "") {
  const label = error.code === "unauthorized" ? "Enter key" : "Try again";
  return { kind: "error", text: context + sentence(error.message), action: retry && { label, run: retry } };
}
