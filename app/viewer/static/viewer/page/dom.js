// Writing on the page. Text from a file, the address or the server only ever goes into textContent.
// Elements are kept and changed in place, so that a redraw loses no focus, selection or click.

export const element = (id) => document.getElementById(id);

export function write(node, text) {
  if (node.textContent !== (text ?? "")) node.textContent = text;
}

// A template of SVG elements has to wrap them in an `svg`.
const copyOf = (template) => element(`${template}-template`).content.querySelector(":not(svg)").cloneNode(true);

/** Give a container one copy of a template for each item, known by its `key`, and `update(copy, item)` each. */
export function fill(container, template, items, update) {
  const keys = new Set(items.map((item) => item.key));
  for (const child of [...container.children]) if (!keys.has(child.dataset.key)) child.remove();
  const kept = new Map([...container.children].map((child) => [child.dataset.key, child]));
  items.forEach((item, rank) => {
    const child = kept.get(item.key) ?? copyOf(template);
    child.dataset.key = item.key;
    if (container.children[rank] !== child) container.insertBefore(child, container.children[rank] ?? null);
    update(child, item);
  });
}

/** Show a dialog. Resolves to the value of the button that closed it, which is empty after Escape. */
export function askIn(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true }));
}
