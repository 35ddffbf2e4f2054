import { distinct } from "@surgkit/base/internal";
import type { Source } from "../source.js";
import { digestOf } from "./picture-digest.js";

export interface RecordingIds {
  id: string;
  /** Of each of its files or folders, and of what a clip was cut from. */
  sourceIds: string[];
}

export function idsOf(sources: readonly Pick<Source, "id" | "origins">[]): RecordingIds {
  const ids = sources.map(({ id }) => id);
  const inherited = sources.flatMap(({ origins }) => origins.map(({ id }) => id));
  return { id: ids.length === 1 ? ids[0]! : digestOf(ids), sourceIds: distinct([...ids, ...inherited]) };
}
