// Where training and predicting stand. It is apart from their process, which may be busy for hours.
import { inputFault, some, sum } from "@surgkit/base/internal";
import type { Timeline } from "@surgkit/timeline/format";
import { secondsIn, unite } from "@surgkit/timeline/spans";
import { whyWithdrawn } from "@surgkit/video";
import { plainText } from "../board/plain.js";
import { Folder } from "../folder/folder.js";
import { allowedOf } from "../labels/export.js";
import { labelOverview } from "../labels/overview.js";
import { byTask, lookedAt, predictionsOf, unchecked } from "../labels/predictions.js";
import { NOTHING } from "../labels/tracks.js";
import { readLessons, usableCards } from "../learning/lessons.js";
import type { Model, Standing } from "../learning/schemas.js";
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

/** Only a recording whose first picture is hidden is opened. */
async function isExcludedThroughout(path: string, sourceIds: readonly string[], task: JobTask): Promise<boolean> {
  const origins = sourceIds.map((id) => ({ id, pictures: [{ start: 0, end: 1 }], hidden: [] }));
  if ((await whyWithdrawn({ origins }, task)) !== "excluded") return false;
  return (await allowedOf(path, task).catch((error: unknown) => void inputFault(error)))?.length === 0;
}

/** A class may have been renamed since it was learnt. */
function underPresentNames(model: Model, nameOf: (label: string) => string): Model {
  const { validation, guess } = model;
  const classes = Object.entries(validation.classes).map(([label, scores]) => [nameOf(label), scores] as const);
  return {
    ...model,
    validation: { ...validation, classes: Object.fromEntries(classes) },
    guess: { ...guess, labels: guess.labels.map(nameOf) },
  };
}

async function standingOf(config: Config, { signal, onProgress }: JobTask): Promise<Standing> {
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
  let usable = 0;
  for (const operation of operations) {
    const { name, path, tasks } = operation;
    const identified = identitiesOf(config).of(path);
    const ids = await identified.catch((error: unknown) => void inputFault(error));
    if (!ids) {
      unreadable.push(name);
      continue;
    }
    const about = { name, recording: folder.nameOf(path)! };
    const { timelines } = await predictionsOf(config).of(operation, { quick: true });
    const isLacking = cards.some(
      (card) => !timelines.some(({ task, model }) => task === card.task && model === card.name),
    );
    if (isLacking && (await isExcludedThroughout(path, ids.sourceIds, { signal, onProgress }))) continue;
    if (isLacking) unpredicted++;
    if (tasks.size === 0) unlabelled.push(about);
    usable++;
    const open = [...byTask(timelines, vocabulary)].map(([task, timeline]) =>
      unchecked(timeline, { vocabulary, task }, tasks.get(task) ?? NOTHING),
    );
    const doubt = doubtOf(open);
    if (doubt.seconds >= 1) doubtful.push({ ...about, ...doubt });
  }
  await identitiesOf(config).keep();
  if (unreadable.length > 0) notices.push(`These recordings cannot be read, and are left out: ${some(unreadable)}.`);
  return {
    operations: usable,
    tasks: lessons.map(({ task: name, classes, operations: { length: labelled }, lack, card, outdated }) => {
      const model =
        card && underPresentNames(card, (label) => vocabulary.label(vocabulary.task(name)!, label) ?? label);
      return { name, classes, labelled, lack, model, outdated };
    }),
    unlabelled: unlabelled.slice(0, MOST_LISTED),
    unpredicted,
    doubtful: doubtful.sort((a, b) => unsureTime(b) - unsureTime(a)).slice(0, MOST_LISTED),
    notices: notices.map((notice) => plainText(folder.shorten(notice))),
  };
}

export const createJobs = (config: Config): ModelsJobs => ({ standing: (_, task) => standingOf(config, task) });
