// A report is passed on, so it names nobody. Each pseudonym leads back to its name through the user's own key.
import { basename } from "node:path";
import { PseudonymKey } from "@surgkit/base/internal";
import type { AnswerRun, ScoredAnswer } from "../evaluate/answers/types.js";
import { UNNAMED } from "../evaluate/classifications/score-classifications.js";
import type { ClassificationRun } from "../evaluate/classifications/types.js";
import type { Evaluation } from "../evaluate/evaluate.js";
import type { IdentifyingName, RunSummary } from "../evaluate/runs.js";
import { plural, quoteList } from "../phrases.js";
import type { RunRecord } from "../predictions/run-record.js";
import { mapValues } from "../statistics/summary.js";

const PSEUDONYM = /^[a-z]+-[0-9a-f]{16}$/;
const ROW_NUMBER = /^q?\d{1,4}$/i;
/** Letters and digits part, so that `JaneDoe1961` holds `JaneDoe`. */
const WORD = /[\p{L}\p{M}]+|\p{N}+/gu;
const MOST_WORDS = 24;
const PATH = /^(\/|\.\.?\/|~\/)/;
/** In a warning, which may come from any program: a quotation, or else a path or the name of a file of footage. */
const QUOTED_OR_PATH =
  /"(?:[^"\\]|\\.)*"|(?<![^\s(])(?:(?:\.{0,2}|~)\/[^\s",;)]*[^\s",;).:]|[^\s",;(]+\.(?:mp4|m4v|mov|mkv|avi|mpe?g|webm|wmv|m?ts|dcm|jpe?g|png)\b)/gi;

/** The same for every way of writing a name: `Jane_Doe`, `jane doe` and `JaneDoe`. */
const spelling = (words: readonly string[]): string => words.join("").normalize("NFKC").toLowerCase();

export class Redactor {
  /** As `quoteList` quotes them. */
  readonly #quoted = new Map<string, IdentifyingName>();
  readonly #spelled = new Map<string, IdentifyingName>();

  private constructor(
    private readonly key: PseudonymKey,
    names: readonly IdentifyingName[],
  ) {
    // Where one text is both, an operation's pseudonym is more use than a row's or a file's.
    const rank = ({ kind }: IdentifyingName): number => ["row", "recording", "operation"].indexOf(kind);
    for (const one of names.toSorted((a, b) => rank(a) - rank(b))) {
      if (PSEUDONYM.test(one.name) || (one.kind === "row" && ROW_NUMBER.test(one.name))) continue;
      this.#quoted.set(quoteList([one.name]), one);
      // Anything shorter is more likely a count or a common word, wherever it is not quoted.
      const spelled = spelling(one.name.match(WORD) ?? []);
      const isPlainId = one.kind === "row" && /^\p{L}+$/u.test(one.name);
      if (/^\p{N}{4}|^(?!\p{N}+$).{3}|\p{Lo}{2}/u.test(spelled) && !isPlainId) this.#spelled.set(spelled, one);
    }
  }

  /** What `work` returns may be written: the way back from its pseudonyms has been saved. */
  static async over<T>({ names = [] }: Evaluation, work: (redactor: Redactor) => T): Promise<T> {
    const key = await PseudonymKey.open();
    const result = work(new Redactor(key, names));
    await key.save();
    return result;
  }

  hide({ kind, name }: IdentifyingName): string {
    return PSEUDONYM.test(name) ? name : this.key.hide(kind, name);
  }

  id(name: string): string {
    return ROW_NUMBER.test(name) && !this.#quoted.has(quoteList([name])) ? name : this.hide({ kind: "row", name });
  }

  /** Free text, with each known name replaced. */
  text(text: string): string {
    const words = [...text.matchAll(WORD)];
    let [result, from] = ["", 0];
    for (let first = 0; first < words.length; first++) {
      for (let count = Math.min(MOST_WORDS, words.length - first); count > 0; count--) {
        const run = words.slice(first, first + count);
        const name = this.#spelled.get(spelling(run.map(([word]) => word)));
        const [start, end] = [run[0]!.index, run.at(-1)!.index + run.at(-1)![0].length];
        // Nor is a hash searched for names, or a figure such as 12.50 taken for one.
        if (!name || this.#isInHash(text, start) || /^\d+[.,]\d+$/.test(text.slice(start, end))) continue;
        [result, from] = [result + text.slice(from, start) + this.hide(name), end];
        first += count - 1;
        break;
      }
    }
    return result + text.slice(from);
  }

  #isInHash(text: string, at: number): boolean {
    const [before, after] = [text.slice(Math.max(0, at - 64), at), text.slice(at, at + 64)];
    const around = /[0-9a-f]*$/.exec(before)![0] + /^[0-9a-f]*/.exec(after)![0];
    return around.length >= 16 || /^[a-z]+-[0-9a-f]{16}/.test(after);
  }

  /** The name of a run, a group or a setting, which may be a name or a path and nothing else. */
  label(text: string): string {
    const whole = this.#quoted.get(quoteList([text]));
    return whole && whole.kind !== "row" ? this.hide(whole) : this.text(PATH.test(text) ? basename(text) : text);
  }

  /** `files` are named without their folders. */
  warning(text: string, files: ReadonlyMap<string, string>): string {
    for (const [file, name] of files) text = text.replaceAll(file, () => name);
    const hidden = text.replace(QUOTED_OR_PATH, (found) => {
      if (!found.startsWith('"')) return this.hide({ kind: "recording", name: found });
      const name = this.#quoted.get(found);
      return name ? `"${this.hide(name)}"` : found;
    });
    return this.text(hidden);
  }

  answer(answer: ScoredAnswer): Pick<ScoredAnswer, "id" | "question" | "references" | "prediction"> {
    return {
      id: this.id(answer.id),
      question: answer.question && this.text(answer.question),
      references: answer.references.map((reference) => this.text(reference)),
      prediction: this.text(answer.prediction),
    };
  }
}

function inSettings(value: unknown, redactor: Redactor): unknown {
  if (typeof value === "string") return redactor.label(value);
  if (Array.isArray(value)) return value.map((item) => inSettings(item, redactor));
  if (typeof value !== "object" || value === null) return value;
  return mapValues(value as Record<string, unknown>, (item) => inSettings(item, redactor));
}

const inRecord = (record: RunRecord, redactor: Redactor): RunRecord => ({
  ...record,
  model: redactor.label(record.model),
  weights: record.weights.map((one) => ({ ...one, file: redactor.text(one.file) })),
  settings: inSettings(record.settings, redactor) as RunRecord["settings"],
  data: { ...record.data, file: record.data.file && redactor.text(basename(record.data.file)) },
  seenOperations: record.seenOperations.map((name) => redactor.hide({ kind: "operation", name })),
  notices: record.notices.map((notice) => ({ ...notice, text: redactor.warning(notice.text, new Map()) })),
});

function inSummary({ name, files, records }: RunSummary, redactor: Redactor): Omit<RunSummary, "ids"> {
  return {
    // Runs that only their whole paths tell apart go by those.
    name: files.includes(name) ? redactor.hide({ kind: "run", name }) : redactor.label(name),
    files: files.map((file) => redactor.text(basename(file))),
    records: records.map((record) => inRecord(record, redactor)),
  };
}

function inGroups<Groups extends Record<string, { name: string }[]>>(
  run: RunSummary,
  all: Groups,
  redactor: Redactor,
): Groups {
  const rename = (name: string): string =>
    run.files.includes(name) ? redactor.hide({ kind: "fold", name }) : redactor.label(name);
  return mapValues(all, (groups, dimension) =>
    dimension === "subset" || dimension === "fold" ? groups.map((one) => ({ ...one, name: rename(one.name) })) : groups,
  ) as Groups;
}

const inAnswerRun = (run: AnswerRun, redactor: Redactor): AnswerRun => ({
  ...run,
  ...inSummary(run, redactor),
  breakdowns: inGroups(run, run.breakdowns, redactor),
  judges: run.judges.map((judge) => ({ ...judge, name: redactor.label(judge.name) })),
});

const inClassificationRun = (run: ClassificationRun, redactor: Redactor): ClassificationRun => ({
  ...run,
  ...inSummary(run, redactor),
  tasks: run.tasks.map(({ timeline, ...task }) => ({
    ...task,
    breakdowns: inGroups(run, task.breakdowns, redactor),
    timeline: timeline && {
      ...timeline,
      operations: timeline.operations.map((own) => ({
        ...own,
        operation: own.operation === UNNAMED ? UNNAMED : redactor.hide({ kind: "operation", name: own.operation }),
      })),
    },
  })),
});

/** All but each run's `answers` and `ids`. A report shows only a few of those, and the key need not remember the rest. */
export function hideNames(evaluation: Evaluation, redactor: Redactor): Evaluation {
  const files = evaluation.runs.flatMap((run) =>
    run.files.map((file) => [file, file === run.name ? inSummary(run, redactor).name : basename(file)] as const),
  );
  const longestFirst = new Map(files.sort(([a], [b]) => b.length - a.length));
  const withheld = new Set(evaluation.labelWarnings);
  const warnings = evaluation.warnings.flatMap((text) =>
    withheld.has(text) ? [] : redactor.warning(text, longestFirst),
  );
  if (withheld.size > 0)
    warnings.unshift(
      `Reading the labels gave ${plural(withheld.size, "warning")}, left out here for the names that may be in ${withheld.size > 1 ? "them" : "it"}. The command prints every warning.`,
    );
  const shared = { names: undefined, labelWarnings: undefined, warnings };
  return evaluation.kind === "answers"
    ? { ...evaluation, ...shared, runs: evaluation.runs.map((run) => inAnswerRun(run, redactor)) }
    : { ...evaluation, ...shared, runs: evaluation.runs.map((run) => inClassificationRun(run, redactor)) };
}

/** An evaluation as it may be passed on: with the pseudonyms of its report, and with each run's `answers` left out. */
export function withoutNames(evaluation: Evaluation): Promise<object> {
  return Redactor.over(evaluation, (redactor) => {
    const { runs, ...rest } = hideNames(evaluation, redactor);
    const hide = (ids: readonly string[]): string[] => ids.map((id) => redactor.id(id));
    return { ...rest, runs: runs.map((run) => ({ ...run, ids: mapValues({ ...run.ids }, hide), answers: undefined })) };
  });
}
