import { findRecordings, type NamedRecording } from "@surgkit/study";
import type { Config } from "../options.js";

/** The folder's operations, under the names that their labels and predictions go by. All lie within it. */
export function listOperations({ folder }: Config): Promise<NamedRecording[]> {
  return findRecordings([folder]);
}
