import * as format from "@surgkit/timeline/format";

/** A timeline that a VideoMAE classifier made, which always says how. */
export interface Timeline extends format.Timeline {
  model: string;
  recording: string;
  sampling: { frames: number; frameSeconds: number; every: number };
  smoothing: format.Smoothing;
}

/**
 * Writes the form that the name ends in: `.json`, `.csv`, `.vtt`, `.label-studio.json`, or `.html` for a page. A
 * classifier's CSV has a row for each step, with its probabilities, unless `rows` is `segments`.
 */
export const writeTimeline = (path: string, timeline: Timeline, options?: format.WriteTimelineOptions): Promise<void> =>
  format.writeTimeline(path, timeline, { rows: "steps", ...options });
