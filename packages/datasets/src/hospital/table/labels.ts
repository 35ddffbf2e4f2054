import { distinct, getOrInsert, some } from "@surgkit/base/internal";
import type { LoadedRecord, LoaderContext } from "../../loaders/loader.js";
import { Tally } from "../../loaders/tally.js";
import type { Finding } from "../../records/codebook.js";
import { multiLabelByName, taskNamed } from "../../spans/tasks.js";
import { nameKey, quoted } from "../../tables/cells.js";
import type { Row } from "../../tables/row.js";
import { readYesOrNo, saysUnknown, spellingsOf, splitList, valueKey } from "../values.js";
import type { Columns } from "./columns.js";

/** A cell's classes. Undefined where nobody looked. */
type CellReader = (row: Row) => string[] | undefined;

/** Tables repeat a few values many times. */
function cachedReader(column: string, read: (text: string, row: Row) => string[] | undefined): CellReader {
  const known = new Map<string, string[] | undefined>();
  return (row) => {
    const text = row.optional(column) ?? "";
    return getOrInsert(known, text, () => read(text, row))?.slice();
  };
}

/** Any text is a class. Of spellings that differ only in case, spacing and a closing stop, the first stands for all. */
function freeReader(
  column: string,
  spellings: Map<string, string>,
  context: LoaderContext,
  { several = false, commas = false } = {},
): CellReader {
  return cachedReader(column, (text) => {
    if (!text || saysUnknown(text)) return undefined;
    if (several && /^[-–—]+$/.test(text)) return undefined;
    if (several && valueKey(text) === "none") return [];
    const classes = splitList(text, commas ? undefined : ["\n", "|", ";"]).map((item) => {
      const first = getOrInsert(spellings, valueKey(item), () => item);
      if (first !== item) context.warn(`${quoted(item)} in column ${quoted(column)} is read as ${quoted(first)}.`);
      return first;
    });
    return distinct(classes);
  });
}

function findingReader(column: string, finding: Finding): CellReader {
  const { scale, multiple, blankMeansAbsent } = finding;
  const values = new Map(spellingsOf(finding));
  const isPresence = !multiple && scale.length === 2 && /^(absent|no|none|not .*|0|false)$/.test(valueKey(scale[0]!));
  const valueOf = (text: string): string | undefined => {
    const flag = isPresence ? readYesOrNo(text) : undefined;
    return values.get(valueKey(text)) ?? (flag === undefined ? undefined : scale[Number(flag)]);
  };
  return cachedReader(column, (text, row) => {
    if (!text) return blankMeansAbsent ? scale.slice(0, multiple ? 0 : 1) : undefined;
    const whole = valueOf(text);
    if (whole !== undefined) return [whole];
    if (saysUnknown(text)) return undefined;
    if (multiple && valueKey(text) === "none") return [];
    const listed = multiple ? splitList(text).map(valueOf) : [undefined];
    if (!listed.includes(undefined)) return scale.filter((value) => listed.includes(value));
    const remedy = "Correct it, or add it to the codebook as a value or a synonym.";
    throw row.error(column, `is not on the scale ${some(scale.map(quoted), 12)}`, remedy);
  });
}

export type RowLabels = Pick<LoadedRecord, "labels" | "watched" | "predicted">;

/** Notes a cell that gives no class, but says whether its span was watched. */
function noteWatching(row: Row, column: string, task: string, said: RowLabels): boolean {
  const text = row.optional(column) ?? "";
  const isWatched = /^watched$/i.test(text);
  if (!isWatched && !/^(un|not )watched$/i.test(text) && !saysUnknown(text)) return false;
  said.watched = { ...said.watched, [task]: isWatched };
  return true;
}

/** The first spelling of each task and of its classes, by the task's `nameKey`. */
export type ClassSpellings = Map<string, { task: string; classes: Map<string, string> }>;

/** Reads each row's labels, as the codebook says to. */
export class LabelReader {
  readonly #tasks: { task: string; column: string; read: CellReader; finding?: Finding; phases?: Set<string> }[];
  /** For a table that names each row's task, by that task and the column. */
  readonly #readers = new Map<string, CellReader>();
  readonly #phasesNamed: string[];
  readonly #phasesMet = new Set<string>();
  readonly #outOfPhase = new Tally();

  constructor(
    private readonly columns: Columns,
    findings: readonly Finding[],
    private readonly context: LoaderContext,
    private readonly spellings: ClassSpellings,
  ) {
    this.#phasesNamed = distinct(findings.flatMap(({ phases = [] }) => phases));
    for (const phase of this.#phasesNamed) this.#spellingOf("phase").classes.set(valueKey(phase), phase);
    this.#tasks = [...columns.tasks].map(([task, column]) => {
      const finding = findings.find(({ name }) => name === task);
      const kind = { several: multiLabelByName(task), commas: task === "instrument" };
      const read = finding
        ? findingReader(column, finding)
        : freeReader(column, this.#spellingOf(task).classes, context, kind);
      if (finding) context.declare(task, finding.scale);
      return { task, column, read, finding, phases: finding?.phases && new Set(finding.phases.map(valueKey)) };
    });
  }

  read(row: Row): RowLabels {
    const { source, predicted, truth, label, task } = this.columns;
    const said = this.#readColumns(row);
    const isConfirmed = truth !== undefined && row.optional(truth) !== undefined;
    const column = isConfirmed ? truth : (predicted ?? (task && label));
    if (column) this.#readNamed(row, column, said);
    const isPredicted = predicted ? !isConfirmed : source && /^predict/i.test(row.optional(source) ?? "");
    if (!isPredicted) return said;
    // A predicted row with no class is time that the model did not know, which nobody has checked either.
    const unknown = Object.fromEntries(Object.keys(said.watched ?? {}).map((name) => [name, []]));
    return { labels: { ...unknown, ...said.labels }, predicted: true };
  }

  #spellingOf(task: string): { task: string; classes: Map<string, string> } {
    return getOrInsert(this.spellings, nameKey(task), () => ({ task, classes: new Map<string, string>() }));
  }

  /** The cell of a row that names its own task. */
  #readNamed(row: Row, column: string, said: RowLabels): void {
    const name = this.columns.task ? taskNamed(row.text(this.columns.task)) : "label";
    const { task, classes } = this.#spellingOf(name);
    if (task in Object.prototype) throw row.error(this.columns.task!, "cannot name a task", "Rename it.");
    if (noteWatching(row, column, task, said)) return;
    const read = getOrInsert(this.#readers, `${task}\0${column}`, () =>
      freeReader(column, classes, this.context, { several: multiLabelByName(task) }),
    );
    const labels = read(row);
    if (labels) said.labels[task] = labels;
    // As a timeline's CSV writes the time that a person watched.
    else if (this.columns.source && column === this.columns.label) said.watched = { ...said.watched, [task]: true };
  }

  #readColumns(row: Row): RowLabels {
    const phaseTask =
      this.#tasks.some(({ phases }) => phases) && this.#tasks.find(({ task }) => nameKey(task) === "phase");
    const current = phaseTask ? (phaseTask.read(row) ?? []).map(valueKey) : undefined;
    for (const phase of current ?? []) this.#phasesMet.add(phase);
    const labels: Record<string, string[]> = {};
    const said: RowLabels = { labels };
    for (const { task, column, read, finding, phases } of this.#tasks) {
      const several = finding ? finding.multiple : multiLabelByName(task) !== false;
      if (several && noteWatching(row, column, task, said)) continue;
      const classes = read(row);
      if (!classes) continue;
      if (!phases || !current || current.some((phase) => phases.has(phase))) labels[task] = classes;
      else if (row.optional(column) !== undefined) this.#checkAbsent(row, column, classes, finding!);
    }
    // Beside a phase, "n/a" only says that the row is not one of instruments.
    if (said.watched && Object.keys(labels).length > 0)
      said.watched = Object.fromEntries(Object.entries(said.watched).filter(([, isWatched]) => isWatched));
    return said;
  }

  report(): void {
    const { count, first } = this.#outOfPhase;
    if (count > 0)
      this.context.warn(
        `${count} cells that say a finding is absent are outside its phases and left out, as on ${first}.`,
      );
    const unmet = this.#phasesNamed.filter((phase) => !this.#phasesMet.has(valueKey(phase)));
    if (unmet.length === 0 || !this.#tasks.some(({ phases }) => phases)) return;
    this.context.warn(
      this.columns.phase
        ? `The codebook names phases that no row has: ${some(unmet.map(quoted))}. Check their spelling.`
        : "The table has no column of phases, so every finding is taken to be assessed on every row.",
    );
  }

  /** People fill a whole column with 0, which says nothing where the finding is not looked for. */
  #checkAbsent(row: Row, column: string, classes: readonly string[], { scale, multiple, phases }: Finding): void {
    if (multiple ? classes.length > 0 : classes[0] !== scale[0]) {
      const problem = `is outside the phases in which it is assessed, ${some(phases!.map(quoted))}`;
      throw row.error(column, problem, "Correct the row, or add its phase to the codebook.");
    }
    this.#outOfPhase.add(`line ${row.origin.line}`);
  }
}
