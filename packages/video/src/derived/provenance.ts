import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { groupBy } from "@surgkit/base/internal";
import type { PositionedSource } from "../part.js";
import { rangesOf, type Range } from "../ranges.js";
import { internalsOf, type FrameRef, type OpenedRecording, type Recording } from "../recording.js";
import { refresh } from "../registry/refresh.js";
import { footageId, type Source } from "../source.js";
import { SourceOpener } from "../source-opener.js";
import { ALL_TIME, positionsIn, type Span } from "../time.js";
import { footageOf, originsSchema, withdrawalOf, type Origin, type Withdrawal } from "./origin.js";

/** What something was made from. It is plain JSON, and holds no name. */
export interface Provenance {
  origins: Origin[];
}

export function isProvenance(value: unknown): value is Provenance {
  return originsSchema.safeParse((value as Partial<Provenance> | null | undefined)?.origins).success;
}

/** Throws if a frame is not allowed. */
export function originsIn(opened: OpenedRecording, frames: readonly Pick<FrameRef, "index">[]): Origin[] {
  const locations = frames.map(({ index }) => opened.locate(index));
  return [...groupBy(locations, ({ part }) => part)].flatMap(([part, own]) =>
    part.originsOf(own.map(({ position }) => position)),
  );
}

/** Each part's footage, and its pictures in a span, excluded or not. With no span, a video's are left open, since a copy may show more. */
export function picturesIn(parts: readonly PositionedSource[], span?: Span): { id: string; pictures?: Range[] }[] {
  return parts.map(({ source, place }) => {
    if (!span && !source.series) return { id: source.id };
    const { start, end } = positionsIn(source.times, span ?? ALL_TIME, place.start);
    return { id: footageId(source), pictures: rangesOf(Array.from(source.pictures).slice(start, end)) };
  });
}

const registered = new WeakSet<Source>();

/** Records where the files are, so that a manifest which is later put beside them also withdraws what was made from them. */
export async function registerLocations({ parts }: Pick<OpenedRecording, "parts">): Promise<void> {
  const opener = new SourceOpener();
  for (const { source } of parts.filter(({ source }) => !registered.has(source))) {
    await refresh(footageId(source), opener, { source, keepLocation: true });
    registered.add(source);
  }
}

/** Of these frames, or of all that are allowed. Keep it with whatever you make from them, and check it with `whyWithdrawn`. */
export async function provenanceOf(
  recording: Recording,
  frames: readonly Pick<FrameRef, "index">[] = recording.sample(recording.frameCount),
): Promise<Provenance> {
  const opened = internalsOf(recording);
  const origins = originsIn(opened, frames);
  // Clips come by the hundred thousand, and the locations of what they were cut from are known.
  await registerLocations({ parts: opened.parts.filter(({ source }) => source.series ?? source.origins.length === 0) });
  return { origins };
}

/** Checks many with one reading of each footage's manifests. */
export async function withdrawalsOf(
  provenances: readonly { origins: readonly Origin[] }[],
  opener = new SourceOpener(),
): Promise<(Withdrawal | undefined)[]> {
  const found: (Withdrawal | undefined)[] = provenances.map(() => undefined);
  const all = provenances.flatMap(({ origins }, place) => origins.map((origin) => ({ origin, place })));
  for (const [id, own] of groupBy(all, ({ origin }) => footageOf(origin))) {
    const { record } = await refresh(id, opener);
    for (const { origin, place } of own)
      if (found[place] !== "excluded") found[place] = withdrawalOf(origin, record) ?? found[place];
  }
  return found;
}

/** Why something that was made from footage may no longer be used, by today's exclusions. Undefined if it may. */
export async function whyWithdrawn(provenance: Provenance, task: TaskOptions = {}): Promise<Withdrawal | undefined> {
  return (await withdrawalsOf([provenance], new SourceOpener(task)))[0];
}

export async function checkClip(clip: Pick<Source, "path" | "origins">, opener: SourceOpener): Promise<void> {
  const [withdrawal] = await withdrawalsOf([clip], opener);
  if (!withdrawal) return;
  throw new SurgkitError(
    "EXCLUDED_FOOTAGE",
    `${clip.path} was made from footage that has since been ${withdrawal}. Build, cut or write it again from its recording.`,
  );
}
