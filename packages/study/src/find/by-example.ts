import type { TaskOptions } from "@surgkit/base";
import { invalidArgument, some } from "@surgkit/base/internal";
import { Indexer, TrackReader, type StoredTrack } from "@surgkit/features/internal";
import { setup as setupKernels } from "@surgkit/temp-kernels";
import { without } from "@surgkit/timeline/format/internal";
import { openRecording } from "@surgkit/video";
import { hiddenSpansOf, isReel } from "@surgkit/video/internal";
import type { Archive } from "../archive.js";
import type { NamedRecording } from "../indexing/find-recordings.js";
import { checkExample, placeExample, stepOf, stepsShowing, type Example, type PlacedExample } from "./examples.js";
import { Likeness, type ExampleStep } from "./likeness.js";
import type { Found, Moment, Setbacks } from "./moment.js";
import { bestOf, peaksOf, type Peak } from "./peaks.js";
import { Tracks } from "./tracks.js";

interface Query extends TaskOptions {
  like: readonly Example[];
  unlike: readonly Example[];
  top: number;
  indexedOnly: boolean;
}

type Searched = NamedRecording & { track: StoredTrack };

/** A lower score is that of an average frame, rounded. */
const LEAST_SCORE = 1e-3;

async function openAll(
  recordings: readonly NamedRecording[],
  tracks: Tracks,
  setbacks: Setbacks,
  { indexedOnly, ...task }: TaskOptions & Pick<Query, "indexedOnly">,
): Promise<Searched[]> {
  const [searched, reels] = [[] as Searched[], [] as string[]];
  for (const [done, own] of recordings.entries()) {
    task.signal?.throwIfAborted();
    task.onProgress?.({ stage: "Opening recordings", done, total: recordings.length, unit: "operations" });
    const track = await setbacks.of(own, task, async () => {
      if (!(await tracks.remembered(own.path)) && (await isReel(own.path))) reels.push(own.path);
      else if (indexedOnly && !(await tracks.isAtHand(own.path))) setbacks.unindexed.set(own.path, own);
      else return tracks.open(own, `${done + 1} of ${recordings.length}`);
      return undefined;
    });
    if (track) searched.push({ ...own, track });
  }
  if (reels.length > 0) setbacks.notices.add(`Earlier reels are not searched: ${some(reels)}.`);
  return searched;
}

/** In order. The next track is begun early, so that there is always something to read and something to score. */
async function* scoreAll(
  searched: readonly Searched[],
  likeness: Likeness,
  setbacks: Setbacks,
  task: TaskOptions,
): AsyncGenerator<[Searched, Float32Array], void> {
  const begin = ({ track, ...own }: Searched): Promise<Float32Array | undefined> => {
    const scoring = setbacks.of(own, task, () => likeness.scoresOf(track, task));
    // It is thrown in its turn.
    scoring.catch(() => undefined);
    return scoring;
  };
  const begun = searched.slice(0, 1).map(begin);
  try {
    for (const [rank, own] of searched.entries()) {
      begun.push(...searched.slice(rank + 1, rank + 2).map(begin));
      const scores = await begun.shift();
      if (scores) yield [own, scores];
    }
  } finally {
    await Promise.allSettled(begun);
  }
}

/** An exclusion may start between two frames, or hold none, and then the steps do not show all of it. */
function momentOf({ name, path, track, step, first, last, score }: Searched & Peak): Moment[] {
  const { times, ends, listing } = track;
  const pieces = without([{ from: times[first]!, to: ends[last]! }], listing.hidden);
  const span = pieces.find(({ to }) => to > times[step]!) ?? pieces.at(-1);
  if (!span) return [];
  const time = times[step]! >= span.from && times[step]! < span.to ? times[step]! : span.from;
  return [{ recording: path, name, ...span, time, score: Number(score.toFixed(6)) }];
}

/** Those that can be used with nothing indexed. A search that is refined for long may have some that are excluded by now. */
async function usable(
  examples: readonly PlacedExample[],
  tracks: Tracks,
  setbacks: Setbacks,
  task: TaskOptions,
): Promise<PlacedExample[]> {
  const kept: PlacedExample[] = [];
  for (const example of examples) {
    const { name, path, time } = example;
    await setbacks.of({ name, path }, task, async () => {
      if (!(await tracks.isAtHand(path))) return void setbacks.unindexed.set(path, { name, path });
      const { hidden } = (await tracks.open(example, "an example")).listing;
      if (!hidden.some(({ from, to }) => from <= time && time < to)) kept.push(example);
      else setbacks.notices.add(`An example in ${name} is excluded, and is passed over.`);
    });
  }
  return kept;
}

export async function findByExample(archive: Archive, query: Query, setbacks: Setbacks): Promise<Found[]> {
  const [{ signal, onProgress, top, indexedOnly }, { fps }] = [query, archive];
  const task = { signal, onProgress };
  const recordings = await archive.recordings(task);
  const place = (example: Example): PlacedExample => placeExample(example, recordings);
  let [like, unlike] = [query.like.map(place), query.unlike.map(place)];
  // Its captions would be part of the example, and the moment that it shows would come back as a result.
  for (const { path } of [...like, ...unlike])
    if (await isReel(path))
      throw invalidArgument(`${path} is a reel. As the example, give the recording and the time in its caption.`);
  await setupKernels(task);
  const tracks = new Tracks(new TrackReader(new Indexer(await archive.encoder(task), archive), fps), task, fps);
  if (indexedOnly) {
    like = await usable(like, tracks, setbacks, task);
    unlike = await usable(unlike, tracks, setbacks, task);
  }
  const placed = [...like, ...unlike];

  // A wrong time is said before anything is indexed.
  for (const example of placed) {
    const known = (await tracks.remembered(example.path))?.listing;
    const recording = known ? undefined : await openRecording(example.path, { signal, fps });
    checkExample(example, known ?? { duration: recording!.duration, hidden: hiddenSpansOf(recording!) });
  }
  const examples: ExampleStep[] = [];
  for (const example of placed) examples.push(stepOf(example, await tracks.open(example, "an example")));
  const searched = await openAll(recordings, tracks, setbacks, { ...task, indexedOnly });
  for (const notice of tracks.reader.notices) setbacks.notices.add(notice);
  if (like.length === 0) return [];

  const likeness = await Likeness.of(
    { like: examples.slice(0, like.length), unlike: examples.slice(like.length) },
    searched.map(({ track }) => track),
    task,
  );
  if (!likeness) {
    setbacks.notices.add("To this encoder, nothing sets the examples apart from the other frames. Choose others.");
    return [];
  }
  let [best, done] = [[] as (Searched & Peak)[], 0];
  for await (const [{ track, ...own }, scores] of scoreAll(searched, likeness, setbacks, task)) {
    onProgress?.({ stage: "Searching", done: done++, total: searched.length, unit: "operations" });
    const peaks = peaksOf(track, scores, best[top - 1]?.score ?? LEAST_SCORE);
    const shown =
      peaks.length > 0 && (await setbacks.of(own, task, () => stepsShowing(examples, track, { signal, fps })));
    if (!shown) continue;
    const others = peaks.filter(({ first, last }) => !shown.some((step) => first <= step && step <= last));
    best = bestOf([...best, ...others.map((peak) => ({ ...own, track, ...peak }))], top);
  }
  if (best.length === 0)
    setbacks.notices.add("The examples' own moments are left out, and nothing else is more like them than average.");
  await tracks.reader.confirm(new Set([...examples, ...best].map(({ track }) => track)), task);
  return best.flatMap(momentOf).map((moment) => ({ moment, fps }));
}
