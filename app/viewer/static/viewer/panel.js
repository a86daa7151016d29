// Everything that is written on the page. Text from a file or the server only ever goes into textContent.

import { curl } from "./api.js";
import { RAMP } from "./material.js";

export const element = (id) => document.getElementById(id);
const fromTemplate = (id) => element(id).content.firstElementChild.cloneNode(true);

export const formatLength = (value) => String(Number(value.toPrecision(6)));
export const counted = (count, one, many = `${one}s`) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

const underWay = { loading: {}, measuring: {} };

/** Say how a job stands, with the share done if it is known; `null` when it is over. Loading comes first. */
export function showStatus(job, jobText, jobShare) {
  underWay[job] = { text: jobText, share: jobShare };
  const { text = null, share } = Object.values(underWay).find(({ text }) => text) ?? {};
  const [label, bar] = element("status").children;
  element("status").hidden = text === null;
  label.textContent = text;
  if (Number.isFinite(share)) bar.value = share;
  else bar.removeAttribute("value");
}

export function showError(text) {
  element("error").hidden = text === null;
  element("error").firstElementChild.textContent = text && text[0].toUpperCase() + text.slice(1);
}

export function showShapes(records, chosenId) {
  const option = ({ id, name, kind }) => new Option(name ?? `${kind} ${id.slice(0, 8)}`, id);
  const prompt = new Option(records.length ? "Choose a stored shape" : "No stored shapes", "");
  prompt.disabled = true;
  element("shapes").replaceChildren(prompt, ...records.map(option));
  element("shapes").value = chosenId ?? "";
}

export function showSummary(record) {
  const facts = record.kind === "cloud"
    ? [counted(record.vertex_count, "point")]
    : [counted(record.vertex_count, "vertex", "vertices"), counted(record.face_count, "face")];
  element("summary").textContent = [...facts, counted(record.component_count, "piece")].join(" · ");
}

/** One row for each route, with a box that shows or hides it. */
export function listRoutes(routes) {
  element("routes").replaceChildren(...routes.map(({ id, name, about, color }) => {
    const row = fromTemplate("route");
    row.id = `route-${id}`;
    row.querySelector("input").name = id;
    row.querySelector("input").style.accentColor = color;
    row.querySelector(".name").textContent = name;
    row.querySelector(".about").textContent = about;
    return row;
  }));
}

/** Fill a route's row from its path, if it has one, and compare it with the `reference` path. */
export function showRoute(route, path, reference) {
  const row = element(`route-${route.id}`);
  const missing = route.options.method === "walk" ? "did not arrive" : "unreachable";
  row.querySelector(".length").textContent = !path ? "–" : path.arrived ? formatLength(path.length) : missing;
  const excess = path?.arrived && path !== reference && reference?.length ? path.length / reference.length - 1 : null;
  const percent = { style: "percent", minimumFractionDigits: 2, signDisplay: "exceptZero" };
  row.querySelector(".excess").textContent = excess?.toLocaleString("en", percent);
}

export function showLegend(field, isCloud) {
  element("legend").hidden = !field;
  if (!field) return;
  const [caption, ramp, ticks] = element("legend").children;
  caption.textContent = `Distance, with ${isCloud ? "a band" : "an isoline"} every ${formatLength(field.step)}`;
  ramp.style.background = `linear-gradient(to right, ${RAMP.map((colour) => `rgb(${colour})`)})`;
  ticks.replaceChildren(...[0, 0.5, 1].map((share) => {
    const tick = document.createElement("span");
    tick.textContent = Number((share * field.end).toPrecision(3));
    tick.style.left = `${100 * share}%`;
    return tick;
  }));
}

export function showRequests(requests) {
  element("requests-section").hidden = requests.length === 0;
  element("requests").replaceChildren(...requests.map((request) => {
    const row = fromTemplate("request");
    const [title, button, code] = row.children;
    title.textContent = request.title;
    code.textContent = curl(request);
    button.onclick = async () => {
      getSelection().selectAllChildren(code);
      // Browsers offer the clipboard only over HTTPS and on loopback.
      await navigator.clipboard?.writeText(code.textContent);
      button.textContent = navigator.clipboard ? "Copied" : "Press Ctrl+C";
    };
    return row;
  }));
}
