// Asks how to read a laser scan, before it is uploaded.

import { askIn, element, write } from "../page/dom.js";
import { counted } from "../words.js";

const GROUND_CLASS = "2";

const dialog = element("scan-dialog");
const fields = dialog.querySelector("form").elements;

export const isScan = ({ name }) => /\.la[sz](\.gz)?$/i.test(name);

function follow() {
  fields.classes.disabled = fields.keep.value !== "classes";
}

/** The upload's options for these files, or `null` if the user has thought better of it. */
export async function askScanOptions(files) {
  write(element("scan-title"), `Open ${files.length === 1 ? files[0].name : counted(files.length, "scan")}`);
  dialog.onchange = follow;
  follow();
  if (!(await askIn(dialog))) return null;
  const classes = { ground: GROUND_CLASS, classes: fields.classes.value.match(/\d+/g)?.join() }[fields.keep.value];
  return { ...(classes && { classes }), ...(fields.terrain.checked && { terrain: true }) };
}
