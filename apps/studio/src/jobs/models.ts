// Where training and predicting stand. It is apart from their process, which may be busy for hours.
import { inputFault, some, sum } from "@surgkit/base/internal";
import type { Timeline } from "@surgkit/timeline/format";
import { secondsIn, unite } from "@surgkit/timeline/spans";
import { plainText } from "../board/plain.js";
import { Folder } from "../folder/folder.js";
import { labelOverview } from "../labels/overview.js";
import { byTask, lookedAt, predictionsOf, unchecked } from "../labels/predictions.js";
import { NOTHING } from "../labels/tracks.js";
import { readLessons, usableCards } from "../learning/lessons.js";
import type { Standing } from "../learning/schemas.js";
import type { Config } from "../options.js";
import type { JobTask } from "../processes/protocol.js";
import { identitiesOf } from "../study/identities.js";

export type ModelsJobs = { standing: (input: object, task: JobTask) => Promise<Standing> };

const MOST_LISTED = 8;

/** Footage that the model found too strange for any class counts with no confidence at all. */
function doubtOf(open: readonly Timeline[]): { seconds: number; confidence: number } {
  const segments = open.flatMap((own) => own.segments);
  const lengths = segments.map(({ span }) => span.to - span.from);
  const judged = sum(lengths) + sum(open.map(({ unknown = [] }) => secondsIn(unknown)));
  const sure = sum(segments.map(({ confidence }, i) => confidence * lengths[i]!));
  return { seconds: judged > 0 ? secondsIn(unite(open.flatMap(lookedAt))) : 0, confidence: sure / judged };
}

/** Confidence alone would put a few seconds that were left unlabelled before a whole operation. */
const unsureTime = ({ seconds, confidence }: ReturnType<typeof doubtOf>): number => seconds * (1 - confidence);

async function standingOf(config: Config, { signal }: JobTask): Promise<Standing> {
  const folder = new Folder(config.folder);
  const overview = await labelOverview(config);
  const { vocabulary, operations } = overview;
  const notices: string[] = [];
  const lessons = await readLessons(config, overview, notices, { signal });
  const cards = usableCards(lessons);
  const unlabelled: Standing["unlabelled"] = [];
  const doubtful: Standing["doubtful"] = [];
  const unreadable: string[] = [];
  let unpredicted = 0;
  for (const operation of operations) {
    const { name, path, tasks } = operation;
    const identified = identitiesOf(config).of(path);
    if (!(await identified.catch((error: unknown) => void inputFault(error)))) {
      unreadable.push(name);
      continue;
    }
    const about = { name, recording: folder.nameOf(path)! };
    if (tasks.size === 0) unlabelled.push(about);
    const { timelines } = await predictionsOf(config).of(operation, { quick: true });
    if (cards.some((card) => !timelines.some(({ task, model }) => task === card.task && model === card.name)))
      unpredicted++;
    const open = [...byTask(timelines, vocabulary)].map(([task, timeline]) =>
      unchecked(timeline, { vocabulary, task }, tasks.get(task) ?? NOTHING),
    );
    const doubt = doubtOf(open);
    if (doubt.seconds >= 1) doubtful.push({ ...about, ...doubt });
  }
  await identitiesOf(config).keep();
  if (unreadable.length > 0) notices.push(`These recordings cannot be read, and are left out: ${some(unreadable)}.`);
  return {
    operations: operations.length - unreadable.length,
    tasks: lessons.map(({ task: name, classes, operations: { length: labelled }, lack, card: model, outdated }) => {
      return { name, classes, labelled, lack, model, outdated };
    }),
    unlabelled: unlabelled.slice(0, MOST_LISTED),
    unpredicted,
    doubtful: doubtful.sort((a, b) => unsureTime(b) - unsureTime(a)).slice(0, MOST_LISTED),
    notices: notices.map((notice) => plainText(folder.shorten(notice))),
  };
}

export const createJobs = (config: Config): ModelsJobs => ({ standing: (_, task) => standingOf(config, task) });
