import { join } from "node:path";
import { openDataset, readLabels } from "@surgkit/datasets";
import { layout, lines } from "../loaders/support.js";

/** A task's spans as `0-5 a+b`. */
export const show = (spans) => spans?.map(({ span, labels }) => `${span.from}-${span.to} ${labels.join("+")}`.trim());

/** Reads each table, given as its rows, from one folder. */
export async function labelsOfTables(...tables) {
  const folder = layout(Object.fromEntries(tables.map((rows, i) => [`t${i}.csv`, lines(...rows)])));
  return readLabels(await Promise.all(tables.map((_, i) => openDataset("table", join(folder, `t${i}.csv`)))));
}

export const labelsAt = async (name, ...path) => readLabels([await openDataset(name, join(...path))]);
