// What a recording hides now, to compare with a suggestion or with what it hid before.
import { stat } from "node:fs/promises";
import { digestJson } from "@surgkit/base/internal";
import { intersect, secondsIn, without } from "@surgkit/timeline/format/internal";
import { readExclusions, type Recording, type Rectangle, type Span } from "@surgkit/video";
import { hiddenSpansOf, internalsOf, picturesIn } from "@surgkit/video/internal";

export interface Hidden {
  /** Each run of frames that is left out. */
  runs: Span[];
  /** Those, and the spans as manifests write them. */
  spans: Span[];
  masks: Rectangle[];
  /** What a crop leaves. */
  visible: Rectangle;
}

/** Far less than a frame, and far more than rounding. */
const SLACK = 1e-4;

export async function hiddenOf(recording: Recording): Promise<Hidden> {
  const { hidden: runs, visible } = await readExclusions(recording);
  const masks = internalsOf(recording).parts.flatMap((part) => part.masks);
  return { runs, spans: hiddenSpansOf(recording), masks, visible };
}

/** Two trims of one file share an id, and show other pictures. */
export const footageOf = (recording: Recording): string =>
  digestJson([recording.id, picturesIn(internalsOf(recording).parts, { from: 0, to: Infinity })]);

/** Stricter, for what lets footage be shown: an id takes only a few pictures, and survives another clock or rotation. */
export async function exactFootageOf(recording: Recording): Promise<string> {
  const files = internalsOf(recording).parts.map(async ({ source: { path, duration, display }, place }) => {
    const status = await stat(path);
    return [status.isFile() && status.size, place.start, duration, display];
  });
  return digestJson([footageOf(recording), await Promise.all(files)]).slice(0, 32);
}

export const coversSpan = (spans: readonly Span[], span: Span): boolean => secondsIn(without([span], spans)) < SLACK;

export const meetsSpan = (spans: readonly Span[], span: Span): boolean => secondsIn(intersect([span], spans)) > 0;

export const holds = (outer: Rectangle, inner: Rectangle): boolean =>
  outer.x <= inner.x &&
  outer.y <= inner.y &&
  outer.x + outer.width >= inner.x + inner.width &&
  outer.y + outer.height >= inner.y + inner.height;

export const meet = (a: Rectangle, b: Rectangle): boolean =>
  a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

export const hidesAllOf = (now: Hidden, before: Omit<Hidden, "spans">): boolean =>
  before.runs.every((run) => coversSpan(now.runs, run)) &&
  before.masks.every((mask) => now.masks.some((own) => holds(own, mask))) &&
  holds(before.visible, now.visible);
