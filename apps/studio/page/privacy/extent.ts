// Spans and regions, saved or being worked on.
import type { Privacy } from "../../src/privacy/schemas.js";
import type { RecordingDetails, Span } from "../../src/schemas.js";
import { endsOf, readEnds, spanText, type SpanInput } from "../time.js";

/** In pixels of the whole frame. */
export type Region = RecordingDetails["visible"];

/** One of the two. */
export interface Extent {
  span?: Span;
  mask?: Region;
}

/** As it is typed or drawn. */
export interface Sketch {
  ends?: SpanInput;
  mask?: Region;
}

/** A saved one, as it falls on this recording. */
export interface Entry extends Extent {
  key: string;
  /** The recording whose manifest has it, how that writes it, and where that lies on this one's clock. */
  owner: string;
  written: Extent;
  range: Span;
}

export const regionText = ({ x, y, width, height }: Region): string => `${width} × ${height} at ${x}, ${y}`;

export const extentText = ({ span, mask }: Extent): string => (span ? spanText(span, 3) : regionText(mask!));

export const sketchOf = ({ span, mask }: Extent): Sketch => (span ? { ends: endsOf(span) } : { mask });

export const meet = (a: Extent, b: Extent): boolean =>
  a.span && b.span
    ? a.span.from < b.span.to && b.span.from < a.span.to
    : !!a.mask &&
      !!b.mask &&
      a.mask.x < b.mask.x + b.mask.width &&
      b.mask.x < a.mask.x + a.mask.width &&
      a.mask.y < b.mask.y + b.mask.height &&
      b.mask.y < a.mask.y + a.mask.height;

export const holds = (a: Extent, b: Extent): boolean =>
  a.span && b.span
    ? a.span.from <= b.span.from && b.span.to <= a.span.to
    : !!a.mask &&
      !!b.mask &&
      a.mask.x <= b.mask.x &&
      a.mask.y <= b.mask.y &&
      a.mask.x + a.mask.width >= b.mask.x + b.mask.width &&
      a.mask.y + a.mask.height >= b.mask.y + b.mask.height;

const moved = (time: number, seconds: number): number => (seconds ? Number((time + seconds).toFixed(6)) : time);

export function entryOf(owner: string, written: Extent, range: Span, duration: number): Entry {
  const here = (time: number): number => Math.max(0, Math.min(moved(time, range.from), range.to, duration));
  const span = written.span && { from: here(written.span.from), to: here(written.span.to) };
  return {
    key: JSON.stringify([owner, written.span ?? written.mask]),
    owner,
    written,
    range,
    span,
    mask: written.mask,
  };
}

/** Its own, and those that other recordings in the folder give it. */
export function entriesOf(details: RecordingDetails, others: Privacy["others"] = []): Entry[] {
  const { recording, exclude, masks, elsewhere, duration } = details;
  const own = [...exclude.map((span) => ({ span })), ...masks.map((mask) => ({ mask }))];
  const entries = [
    ...own.map((written) => entryOf(recording, written, { from: 0, to: duration }, duration)),
    ...others
      .filter(({ handle }) => elsewhere.some((entry) => entry.handle === handle))
      .map(({ owner, offset, duration: length, span, mask }) =>
        entryOf(owner, { span, mask }, { from: offset, to: offset + length }, duration),
      ),
  ];
  return [...new Map(entries.map((entry) => [entry.key, entry])).values()];
}

/** As the entry's owner would write it. An end that has not moved stays as it is, even beyond this recording. */
export function asWritten({ span: was, written, range }: Entry, { span, mask }: Extent): Extent {
  if (!span) return { mask };
  const end = (key: keyof Span): number =>
    span[key] === was![key] ? written.span![key] : moved(span[key], -range.from);
  return { span: { from: end("from"), to: end("to") } };
}

function readRegion(mask: Region, { visible }: RecordingDetails): Extent & { problem?: string } {
  if (mask.width < 1 || mask.height < 1) return {};
  if (holds({ mask: visible }, { mask })) return { mask };
  return { problem: `The region must lie within the picture, which is ${regionText(visible)}.` };
}

/** Neither, where it is still blank. Times are typed to the millisecond, so one that is as in `first` is taken from there. */
export function readSketch(sketch: Sketch, details: RecordingDetails, first?: Extent): Extent & { problem?: string } {
  const { ends, mask } = sketch;
  if (mask) return JSON.stringify(mask) === JSON.stringify(first?.mask) ? { mask } : readRegion(mask, details);
  if (!ends) return {};
  const { span, problem } = readEnds(ends, details.duration);
  if (!span || !first?.span) return { span, problem };
  const end = (key: keyof Span): number => (ends[key] === endsOf(first.span!)[key] ? first.span![key] : span[key]);
  return { span: { from: end("from"), to: end("to") } };
}
