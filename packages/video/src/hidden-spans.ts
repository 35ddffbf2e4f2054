import { internalsOf, type OpenedRecording, type Recording } from "./recording.js";
import { addSeconds, type Span } from "./time.js";

/** Each run of frames that is left out, up to the next frame that is not. */
export function hiddenSpans({ parts, duration }: OpenedRecording): Span[] {
  const spans: Span[] = [];
  let from: number | undefined;
  for (const { source, place, allowed } of parts) {
    const timeAt = (position: number): number => addSeconds(place.start, source.times[position]!);
    let next = 0;
    for (const { start, end } of allowed) {
      if (start > next) from ??= timeAt(next);
      if (from !== undefined) spans.push({ from, to: timeAt(start) });
      [from, next] = [undefined, end];
    }
    if (next < source.times.length) from ??= timeAt(next);
  }
  return from === undefined ? spans : [...spans, { from, to: duration }];
}

/** Those runs, and the spans as manifests write them, which may start between two frames. They may overlap. */
export function hiddenSpansOf(recording: Recording): Span[] {
  const opened = internalsOf(recording);
  const written = opened.parts.flatMap(({ rules, place, source }) =>
    rules.flatMap(({ manifest, start }) =>
      manifest.exclude.map(({ from, to }) => ({
        from: addSeconds(place.start, Math.max(0, from - start)),
        to: addSeconds(place.start, Math.min(source.duration, to - start)),
      })),
    ),
  );
  return [...hiddenSpans(opened), ...written.filter(({ from, to }) => from < to)];
}
