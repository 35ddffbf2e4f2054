import { detailsOf } from "../schema.js";
import type { Timeline } from "../timeline.js";

/** Label Studio only turns the player's time into frames with it, so it need not be the video's own. */
const FPS = 25;

export interface LabelStudioOptions {
  /** For Label Studio: the rate at which frames are counted. The default is 25. */
  fps?: number;
  /** For Label Studio: the address at which it finds the videos, which goes before each recording's name. */
  videoUrl?: string;
}

/** One task. Label Studio keeps a region's `id`, which says here whose the segment was when it was written. */
function taskOf(timelines: readonly Timeline[], { fps = FPS, videoUrl }: LabelStudioOptions): object {
  const { operation, recording, model } = timelines[0]!;
  const regions = timelines.flatMap(({ task, segments }, place) =>
    segments.flatMap(({ span, label, source, confidence }, i) => {
      const [start, end] = [Math.round(span.from * fps) + 1, Math.round(span.to * fps)];
      const region = {
        id: `${source}-${place}-${i}`,
        from_name: task,
        to_name: "video",
        type: "timelinelabels",
        origin: source === "labelled" ? "manual" : "prediction",
        score: confidence,
        value: { ranges: [{ start, end }], timelinelabels: [label] },
      };
      // What lies between two frames cannot be shown.
      return end >= start ? { source, region } : [];
    }),
  );
  const said = regions.filter(({ source }) => source !== "predicted").map(({ region }) => region);
  // A manifest cannot be played, so an operation of several files needs one joined video.
  const name = recording && /\.(?!json$)\w{2,4}$/i.test(recording) ? recording : `${operation.split("/").at(-1)!}.mp4`;
  const video = videoUrl ? videoUrl.replace(/(?<![/=])$/, "/") + encodeURIComponent(name) : name;
  return {
    data: { video, fps, surgkit: timelines.map(detailsOf) },
    annotations: said.length > 0 ? [{ result: said }] : [],
    // What a person has said already is there too, so that all of it can be checked in one view.
    predictions:
      said.length < regions.length
        ? [{ model_version: model ?? "surgkit", result: regions.map(({ region }) => region) }]
        : [],
  };
}

/** `operations` has each one's timelines. */
export const formatLabelStudio = (operations: readonly (readonly Timeline[])[], options: LabelStudioOptions): string =>
  `${JSON.stringify(operations.map((timelines) => taskOf(timelines, options)))}\n`;
