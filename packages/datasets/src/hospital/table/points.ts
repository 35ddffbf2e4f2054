import { badData, formatElapsed } from "@surgkit/base/internal";
import type { Span } from "@surgkit/video";
import type { LoaderContext } from "../../loaders/loader.js";
import { Tally } from "../../loaders/tally.js";
import { POINT_SECONDS } from "../../spans/tasks.js";
import { quoted } from "../../tables/cells.js";
import type { Row } from "../../tables/row.js";
import { valueKey } from "../values.js";
import { toMicrosecond } from "../wall-time.js";
import type { Columns } from "./columns.js";

type RowLabels = Record<string, string[]>;

/** The tasks whose classes are states, which last. */
const STATES = ["phase", "step", "label"];

/** Reads a row that starts and ends at one time as a second: an event, unless all the phases are such rows. */
export class Points {
  readonly #moved = new Tally();
  /** The classes that last in some row. */
  #lasting?: Set<string>;

  constructor(
    private readonly columns: Columns,
    private readonly rows: () => Iterable<Row>,
  ) {}

  read(row: Row, span: Span, labels: RowLabels): { span: Span; labels: RowLabels } {
    if (span.to > span.from) return { span, labels };
    const second = { from: span.from, to: toMicrosecond(span.from + POINT_SECONDS) };
    // A row on an event may also name the phase that it lies in.
    const tasks = Object.keys(labels);
    const task = tasks.includes("label") ? "label" : tasks.at(-1);
    const isState = task !== undefined && this.columns.tasks.has(task) && tasks.every((own) => STATES.includes(own));
    if (!isState) return { span: second, labels };
    // Phases of which none lasts are spot checks, and say nothing of the time between them.
    if (task !== "label" && this.#lastingClasses().size === 0) return { span: second, labels };
    const { [task]: classes, ...others } = labels;
    if (!this.#lastingClasses().has(valueKey(row.text(this.columns.tasks.get(task)!)))) {
      this.#moved.add(`${quoted(classes!.join("|"))} on line ${row.origin.line}`);
      return { span: second, labels: { ...others, event: classes! } };
    }
    if (task === "label") return { span: second, labels };
    const [name, time] = [`The ${task} ${quoted(classes!.join("|"))}`, formatElapsed(span.from)];
    if (!this.columns.to)
      throw badData(row.origin, `${name} starts at ${time}, and has no end.`, 'Add a column "end".');
    throw badData(row.origin, `${name} starts and ends at ${time}.`, "Make it end after it starts, or delete the row.");
  }

  report(context: LoaderContext): void {
    const { count, first } = this.#moved;
    if (count > 0)
      context.warn(`${count} of the rows are points in time, as ${first} is. Each is a second of the task "event".`);
  }

  #lastingClasses(): Set<string> {
    if (!this.#lasting) {
      const { from, to, tasks } = this.columns;
      const columns = STATES.flatMap((task) => tasks.get(task) ?? []);
      const cells = [...this.rows()]
        .filter((row) => !to || row.optional(from!) !== row.optional(to))
        .flatMap((row) => columns.flatMap((column) => row.optional(column) ?? []));
      this.#lasting = new Set([...new Set(cells)].map(valueKey));
    }
    return this.#lasting;
  }
}
