import type { TaskOptions } from "@surgkit/base";
import { checkInteger } from "@surgkit/base/internal";
import type { SeenOptions } from "@surgkit/core/training";
import { provenanceOf, type Provenance, type Recording } from "@surgkit/video";
import { leakCaveats } from "./checkpoint/record.js";
import type { VideoClip } from "./data/clip.js";
import { identifyClips } from "./data/identify-clips.js";
import { Loader } from "./data/loader.js";
import { UnreadableClips, type SkippedClip } from "./data/unreadable.js";
import { embedClips } from "./embed-clips.js";
import { byName, classesOf, probabilitiesOf, type LoadedModel } from "./loaded-model.js";
import { checkLabels } from "./training/labels.js";
import { checkHasClips } from "./training/plan.js";

export interface TestOptions extends TaskOptions, SeenOptions {
  /** The probabilities of this many windows of time, each in this many crops, are averaged. The defaults are 5 and 3. */
  segments?: number;
  crops?: number;
  /** Leaves out and counts the clips that cannot be read, instead of stopping at the first. */
  skipUnreadable?: boolean;
  /** Where embeddings are kept, so that a test resumes: a folder, false for nowhere, or by default in Surgkit's store. */
  cache?: boolean | string;
  /** How many processes decode. The default is half the cores, up to 16. */
  workers?: number;
}

export interface TestResult {
  /** As `evaluateClassifications` of `@surgkit/eval` takes them. */
  rows: {
    id: string;
    operation: string;
    /** Names the key that made `operation`, where that is a pseudonym. */
    pseudonyms?: string;
    task?: string;
    subset?: string;
    labels: string[];
    scores: Record<string, number>;
    /** What the clip was made from, which `eval` checks against the exclusions of its day. */
    footage?: Provenance;
  }[];
  skipped: SkippedClip[];
  notices: string[];
}

export async function testClips(
  model: LoadedModel,
  clips: readonly VideoClip[],
  options: TestOptions,
): Promise<TestResult> {
  const { segments = 5, crops = 3, skipUnreadable = false, cache = true, signal, onProgress } = options;
  const classes = classesOf(model);
  checkInteger("segments", segments, 1, 64);
  checkInteger("crops", crops, 1, 5);
  checkHasClips("The test set", clips);
  checkLabels(clips, classes);
  const [{ record }, footageOf] = [model.source, await identifyClips(clips, { signal, onProgress })];
  const seen = await record.seen.check(footageOf(clips, "check"), options);
  const notices = [...seen.notices, ...leakCaveats(record, clips)];
  const unreadable = new UnreadableClips(skipUnreadable);
  unreadable.checkPresent(clips);

  await using loader = new Loader(options.workers);
  const provenances = new Map<string, Provenance>();
  const onOpened = async (recording: Recording): Promise<void> => {
    provenances.set(recording.path, await provenanceOf(recording));
  };
  const how = { views: { segments, crops }, cache, notices, onOpened, signal, onProgress };
  const embeddings = await embedClips(model, clips, { loader, unreadable, ...how });
  const rows = clips.flatMap((clip) => {
    const { id, video, operation, pseudonyms, task, subset, labels } = clip;
    const views = embeddings.get(clip);
    if (!views) return [];
    const scores = byName(classes.names, probabilitiesOf(model, views));
    return { id, operation, pseudonyms, task, subset, labels: [...labels!], scores, footage: provenances.get(video) };
  });
  return { rows, skipped: unreadable.skipped, notices: [...notices, ...unreadable.notices] };
}
