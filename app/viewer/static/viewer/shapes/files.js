// From what was dropped or chosen to the files that hold shapes.

// Files that accompany a shape, and have no geometry of their own.
const COMPANION = /\.(mtl|bin|png|jpe?g|tiff?|bmp|tga|webp|ktx2|prj|lax)$/i;
const FREESURFER = /^[lr]h\./i;

const promised = (start) => new Promise(start);

/** `{ file, path, inFolder }` for each file in or under an entry, hidden ones aside. */
async function filesUnder(entry, inFolder) {
  if (entry.isFile) return [{ file: await promised(entry.file.bind(entry)), path: entry.fullPath, inFolder }];
  const reader = entry.createReader();
  const children = [];
  // A folder is read in batches, the last of which is empty.
  for (let batch; (batch = await promised(reader.readEntries.bind(reader))).length; ) children.push(...batch);
  const visible = children.filter(({ name }) => !name.startsWith(".")).sort((a, b) => a.name.localeCompare(b.name));
  return (await Promise.all(visible.map((child) => filesUnder(child, true)))).flat();
}

export const chosenFiles = (files) => [...files].map((file) => ({ file, path: `/${file.name}`, inFolder: false }));

/** Call this while the drop is being handled: the browser empties its items afterwards. */
export async function droppedFiles({ items }) {
  const found = [...items].filter(({ kind }) => kind === "file").map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? filesUnder(entry) : chosenFiles([item.getAsFile()]);
  });
  return (await Promise.all(found)).flat();
}

/** Files that were named one by one are left for the server to judge. In a folder, only known `formats` count. */
export function holdsShape({ file: { name }, inFolder }, formats) {
  if (!inFolder) return !COMPANION.test(name);
  const unpacked = name.toLowerCase().replace(/\.gz$/, "");
  return FREESURFER.test(name) || formats.some((extension) => unpacked.endsWith(extension));
}

const asDataUrl = (file) => promised((resolve, reject) => {
  const reader = Object.assign(new FileReader(), { onload: () => resolve(reader.result), onerror: () => reject(reader.error) });
  reader.readAsDataURL(new Blob([file], { type: "application/octet-stream" }));
});

/** The file to upload. A `.gltf` gets its buffers from among the `others`, since the server opens no second file. */
export async function selfContained({ file, path }, others) {
  if (!/\.gltf$/i.test(file.name)) return file;
  const gltf = await file.text().then(JSON.parse).catch(() => null);
  if (!Array.isArray(gltf?.buffers)) return file;
  for (const buffer of gltf.buffers.filter(({ uri }) => typeof uri === "string" && !uri.startsWith("data:"))) {
    const wanted = decodeURIComponent(buffer.uri).replace(/^\.\//, "");
    const beside = path.slice(0, -file.name.length) + wanted;
    const found = others.find((other) => other.path === (other.inFolder ? beside : `/${wanted.split("/").at(-1)}`));
    if (!found) throw new Error(`Its data is in ${wanted}. Drop the two files together.`);
    buffer.uri = await asDataUrl(found.file);
  }
  return new File([JSON.stringify(gltf)], file.name);
}
