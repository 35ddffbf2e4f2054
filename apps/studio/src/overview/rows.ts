// Puts together what labels, predictions and openings say of each operation.
import { plainText } from "../board/plain.js";
import { Folder } from "../folder/folder.js";
import { settledIn } from "../labels/agree.js";
import type { LabelOverview, OperationLabels } from "../labels/overview.js";
import type { Task } from "../labels/schemas.js";
import type { Vocabulary } from "../labels/vocabulary.js";
import type { Config } from "../options.js";
import { privacyStates } from "../privacy/checked.js";
import { summarized, type Findings } from "./findings.js";
import type { FolderListing } from "./listed.js";
import type { Finding } from "./memory.js";
import { ribbonOf, type Statement, type Statements } from "./ribbon.js";
import type { Operation, Overview } from "./schemas.js";

const WITHHELD = { ribbon: null, labelled: 0, predicted: 0 };

function saidByPeople({ tasks }: OperationLabels, task: Task | undefined): Statements["people"] {
  const { marks = [], disputes = [] } = (task && tasks.get(task)) ?? {};
  return {
    marks: marks.flatMap(({ from, to, label }) => (label === null ? [] : { span: { from, to }, label })),
    covered: task ? settledIn(marks, task) : [],
    disputes,
  };
}

function saidByModel(all: Finding["predictions"], task: Task | undefined, vocabulary: Vocabulary): Statement {
  const own = all.find((one) => vocabulary.task(one.task.name) === task && one.task.multiLabel === task?.multiLabel);
  if (!own) return { marks: [], covered: [] };
  const labels = own.task.classes.map((label) => vocabulary.label(task!, label));
  return {
    marks: own.marks.flatMap(([from, to, index]) =>
      labels[index] ? { span: { from, to }, label: labels[index] } : [],
    ),
    covered: own.covered,
  };
}

/** The studio's own model comes first. A file's predictions may be of other footage that had the name. */
function predictionsFor(finding: Finding | undefined, { files }: LabelOverview, path: string): Finding["predictions"] {
  const given = (files.predicted.get(path) ?? []).filter(({ timeline: { footage } }) => {
    const ids = footage?.origins.map(({ id, series }) => series ?? id) ?? [];
    return !finding || ids.length === 0 || ids.some((id) => finding.survey.basis.ids.includes(id));
  });
  return [...(finding?.predictions ?? []), ...given.map(({ timeline }) => summarized(timeline))];
}

type Drawn = ReturnType<typeof ribbonOf>;
/** While recordings are being opened, the list is made again and again with few rows changed. */
const lastDrawn = new WeakMap<OperationLabels, { task?: Task; finding?: Finding; row: Drawn }>();

function drawn(labels: LabelOverview, own: OperationLabels, task?: Task, finding?: Finding): Drawn {
  const last = lastDrawn.get(own);
  if (last && last.task === task && last.finding === finding) return last.row;
  const { duration, excluded = [] } = finding?.survey ?? {};
  const model = saidByModel(predictionsFor(finding, labels, own.path), task, labels.vocabulary);
  const row = ribbonOf({ people: saidByPeople(own, task), model, excluded, duration });
  lastDrawn.set(own, { task, finding, row });
  return row;
}

interface Sources {
  listing: FolderListing;
  labels: LabelOverview | undefined;
  isReading: boolean;
  findings: Findings;
}

export async function overviewOf(
  config: Config,
  { listing, labels, isReading, findings }: Sources,
  wanted: string | undefined,
): Promise<Omit<Overview, "version" | "basis">> {
  const folder = new Folder(config.folder);
  const plain = (text: string): string => plainText(folder.shorten(text));
  const privacy = await privacyStates(config, listing.contents.recordings);
  const tasks = labels?.vocabulary.tasks ?? [];
  const byPath = new Map(labels?.operations.map((own) => [own.path, own]));
  const task = tasks.find(({ name }) => name === wanted) ?? tasks.find(({ multiLabel }) => !multiLabel) ?? tasks[0];
  const operations = listing.operations.map((own, place): Operation => {
    const found = findings.of(own);
    const finding = found === "doubted" ? undefined : found;
    const { duration, problem, indexed } = finding?.survey ?? {};
    const labelled = byPath.get(own.path);
    const isWithheld = !labels || !labelled || found === "doubted" || problem;
    return {
      recording: own.recording,
      name: own.name,
      opened: finding !== undefined,
      duration: duration ?? null,
      problem: problem && plain(problem),
      indexed: indexed ?? null,
      ...(isWithheld ? WITHHELD : drawn(labels, labelled, task, finding)),
      authors: labelled?.authors ?? [],
      privacy: privacy[place]!,
    };
  });
  const failure = labels?.failure;
  const unread = failure ? [`A file of labels cannot be read, and is left out. ${plain(failure.message)}`] : [];
  const notices = [...listing.contents.notices, ...unread];
  const pending = isReading ? operations.length : findings.pending;
  return { task: task?.name ?? null, tasks, pending, operations, notices };
}
