import { digestJson } from "@surgkit/base/internal";
import type { Pseudonymizer } from "../records/pseudonyms.js";
import type { Clip } from "./manifest.js";
import type { ClipSource } from "./plan.js";

/** What a build's files call one recording. `folder` holds its clips. */
export interface OutputNames {
  folder: string;
  row: Pick<Clip, "operation" | "patient" | "surgeon" | "source" | "pseudonyms" | "peoplePseudonyms">;
}

export function namesOf(source: ClipSource, pseudonymizer: Pseudonymizer): OutputNames {
  const { operation, name, id } = source;
  const row = {
    operation: pseudonymizer.name("operation", operation),
    ...pseudonymizer.people(source),
    source: pseudonymizer.name("recording", name, id),
    pseudonyms: pseudonymizer.marker,
  };
  const readable = operation
    .replace(/[^a-z0-9]+/gi, "-")
    .slice(0, 60)
    .replace(/^-|-$/g, "");
  return {
    folder: pseudonymizer.hidesFiles ? row.source : `${readable || "clips"}-${digestJson(id).slice(0, 10)}`,
    row,
  };
}
