// What BORIS's project and its exports have in common.
import { basename } from "node:path";
import { badData, formatElapsed, type Origin } from "@surgkit/base/internal";
import { withoutExtension } from "../hospital/archive.js";
import { asPath } from "../hospital/recording-index.js";
import type { LoaderContext } from "../loaders/loader.js";
import { multiLabelByName } from "../spans/tasks.js";
import { quoted } from "../tables/cells.js";
import type { Annotation, Mark } from "./annotation.js";

/** The independent variables that say who made an observation. */
export const ANNOTATOR = /^(annotator|observer|coder|rater)([ _]?(id|name))?$/i;

export interface BorisEvent {
  time: number;
  /** Where the start and the stop are in one row. */
  stop?: number;
  /** A project has only `toggle`: a state's events start and stop it by turns. */
  kind: "start" | "stop" | "toggle" | "whole";
  subject: string;
  behavior: string;
  category: string;
  modifiers: string[];
  origin: Origin;
}

export interface Observation {
  id: string;
  file: string;
  /** The first player's, which plays them one after another on one clock. None for a live observation. */
  media: { path: string; duration?: number }[];
  /** What BORIS added to the player's time. */
  offset: number;
  annotator?: string;
  events: BorisEvent[];
}

function markOf(event: BorisEvent, to: number, context: LoaderContext): Mark {
  const { time: from, behavior, category, origin } = event;
  const modifiers = event.modifiers.filter((text) => text && text !== "None");
  // A behaviour such as `instrument` leaves it to its modifiers to say which.
  if (modifiers.length > 0 && multiLabelByName(behavior) !== undefined)
    return { task: behavior, labels: modifiers[0]!.split(","), from, to, origin };
  if (modifiers.length > 0) context.warn(`The modifiers of ${quoted(behavior)} are not read.`);
  return { task: category && category !== "Not defined" ? category : "label", labels: [behavior], from, to, origin };
}

function marksOf({ id, events }: Observation, context: LoaderContext): Mark[] {
  const unpaired = ({ behavior, time, origin }: BorisEvent, lack: string): Error =>
    badData(
      origin,
      `In the observation ${quoted(id)}, ${quoted(behavior)} at ${formatElapsed(time)} has no ${lack}.`,
      'Pair it in BORIS, as with "Fix unpaired events".',
    );
  const [marks, open] = [[] as Mark[], new Map<string, BorisEvent>()];
  for (const event of events.toSorted((a, b) => a.time - b.time)) {
    const key = JSON.stringify([event.subject, event.behavior, event.modifiers]);
    const started = open.get(key);
    if (event.kind === "whole") marks.push(markOf(event, event.stop ?? event.time, context));
    else if (!started && event.kind === "stop") throw unpaired(event, "start");
    else if (!started) open.set(key, event);
    else if (event.kind === "start") throw unpaired(started, "stop");
    else {
      open.delete(key);
      marks.push(markOf(started, event.time, context));
    }
  }
  const [left] = open.values();
  if (left) throw unpaired(left, "stop");
  return marks;
}

/** One for each of its videos. */
export function annotationsOf(observation: Observation, context: LoaderContext): Annotation[] {
  const { id, file, media, offset, annotator = context.importing ? `observation ${id}` : id } = observation;
  const marks = marksOf(observation, context).map((mark) => ({
    ...mark,
    from: mark.from - offset,
    to: mark.to - offset,
  }));
  if (marks.length === 0) return [];
  if (media.length === 0)
    context.warn(
      `The observation ${quoted(id)} has no video, so its times are taken for those of a recording of that name.`,
    );
  if (media.length < 2) return [{ file, media: [media[0]?.path ?? id], annotator, marks }];
  let end = 0;
  return media.map(({ path, duration }, i) => {
    const isLast = i === media.length - 1;
    if (!duration && !isLast) {
      const problem = `The observation ${quoted(id)} runs through several videos, and their lengths are not given.`;
      throw badData({ file }, problem, "Give the .boris project instead.");
    }
    const start = end;
    end = isLast ? Infinity : start + duration!;
    const own = marks
      .filter(({ from, to }) => from < end && (i === 0 || from >= start || to > start))
      .map((mark) => ({
        ...mark,
        from: (i === 0 ? mark.from : Math.max(mark.from, start)) - start,
        to: Math.min(mark.to, end) - start,
      }));
    // The files are of one operation, so that no split parts them.
    return {
      file,
      media: [path],
      annotator,
      operation: withoutExtension(basename(asPath(media[0]!.path))),
      marks: own,
    };
  });
}
