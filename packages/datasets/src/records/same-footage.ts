// Equal ids mean the same footage, except where there is nothing to see: any two black stills may have equal bytes.
import { byCodeUnit, distinct, groupBy, some } from "@surgkit/base/internal";
import { openRecording, type Recording, type RgbImage } from "@surgkit/video";
import { internalsOf } from "@surgkit/video/internal";
import { footageKey, openFootage, unlessUnreadable } from "./footage.js";
import type { Footage } from "./record.js";

const FRAMES_SAMPLED = 32;
/** Of 255: what encoding adds to one colour. */
const NOISE = 8;

export const isOneColour = ({ data }: RgbImage, colour: Uint8Array = data): boolean =>
  data.every((value, i) => Math.abs(value - colour[i % 3]!) <= NOISE);

/** Whether it shows one colour throughout. Of real footage, this decodes one frame. */
export async function isBlank(recording: Recording, signal?: AbortSignal): Promise<boolean> {
  const refs = recording.sample(FRAMES_SAMPLED);
  let colour: Uint8Array | undefined;
  for await (const frame of recording.frames(refs, { signal }))
    if (!isOneColour(frame, (colour ??= frame.data))) return false;
  return true;
}

/** One footage of one operation. */
interface OperationFootage {
  operation: string;
  footage: Footage;
  sourceIds: string[];
}

/** Of an operation in several files, only the file with that id counts. */
async function isBlankIn({ footage }: OperationFootage, id: string, signal?: AbortSignal): Promise<boolean> {
  const recording = await openFootage(footage, { signal });
  const { parts } = internalsOf(recording);
  const file = parts.length > 1 ? parts.find(({ source }) => source.id === id)?.source : undefined;
  return isBlank(file && !file.names ? await openRecording(file.path, { signal }) : recording, signal);
}

/** Removes the ids that `items` share only by being blank. Returns a warning about those that are real copies. */
export async function dropBlankIds(items: readonly OperationFootage[], signal?: AbortSignal): Promise<string[]> {
  const entries = items.flatMap((item) => item.sourceIds.map((id) => ({ id, item })));
  const copies = new Set<string>();
  for (const [id, own] of groupBy(entries, ({ id }) => id)) {
    const operations = distinct(own.map(({ item }) => item.operation)).sort(byCodeUnit);
    if (operations.length < 2) continue;
    if (await isBlankIn(own[0]!.item, id, signal).catch(unlessUnreadable)) {
      for (const { item } of own) item.sourceIds = item.sourceIds.filter((other) => other !== id);
    } else if (new Set(own.map(({ item }) => footageKey(item.footage))).size > 1) copies.add(some(operations, 3));
  }
  if (copies.size === 0) return [];
  return [`These operations hold the same footage, so they stay on one side: ${[...copies].slice(0, 5).join("; ")}.`];
}
