// Numbers and shapes in words.

const SHORT_ID = 8;

export const formatNumber = (value, digits = 6) => String(Number(value.toPrecision(digits)));
export const counted = (count, one, many = `${one}s`) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1).replace(/(?<![.!?])$/, ".");
export const shortId = (id) => id.slice(0, SHORT_ID);

export const nameOf = (record) => record.name || `${record.kind} ${shortId(record.id)}`;

/** What one of a shape's vertices is called, and several. */
export const vertexWords = (record) => (record.kind === "cloud" ? ["point", "points"] : ["vertex", "vertices"]);
export const countVertices = (record, count = record.vertex_count) => counted(count, ...vertexWords(record));

/** What tells a variant from its parent, whose name it has; nothing for any other shape. */
export const lineage = (record) =>
  record.parent ? [`variant of ${shortId(record.parent)}${record.has_costs ? " with costs" : ""}`] : [];
