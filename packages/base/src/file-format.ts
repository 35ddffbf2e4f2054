import { badData, checked, type Origin, type Schema } from "./bad-data.js";
import type { ErrorCode } from "./errors.js";
import { readJson, readJsonLines, writeJson, writeJsonLines } from "./json.js";

type Fields = Record<string, unknown>;

export interface FileFormatOptions<T> {
  /** The value of the `format` key, such as `surgkit-split`. */
  name: string;
  /** The version that is written, and the newest that is read. */
  version: number;
  /** Of the contents. It never sees the keys `format` and `version`. Without one, the reader checks them itself. */
  schema?: Schema<T>;
  /** `migrations[n]` turns the contents of version n into those of the next. None is needed where the schema reads both. */
  migrations?: Record<number, (contents: Fields, origin: Origin) => Fields>;
  /** For files that people write: `format` and `version` may be left out, meaning the newest, and `version` may be text, as in CSV. */
  handWritten?: boolean;
  /** What messages call such a file, if not by its name. */
  noun?: string;
  /** The code of its errors, if not `BAD_DATA`. */
  code?: ErrorCode;
  /** What to do about contents that do not fit the schema, as a sentence. */
  remedy?: string;
}

/** One of Surgkit's versioned formats: a JSON document, or each row of a JSON Lines file. */
export class FileFormat<T = Fields> {
  constructor(private readonly options: FileFormatOptions<T>) {}

  /** `contents` as it is stored, with `format` and `version` first. */
  stamp<Contents extends object>(contents: Contents): { format: string; version: number } & Contents {
    return { format: this.options.name, version: this.options.version, ...contents };
  }

  /** Refuses another kind of file, or a newer one. */
  versionOf(value: unknown, at: Origin): number {
    const { name, version: newest, handWritten, noun, code } = this.options;
    const origin = code ? { ...at, code } : at;
    const { format = handWritten ? name : undefined, version = handWritten ? newest : undefined } = (value ??
      {}) as Fields;
    if (format !== name) {
      const found =
        format === undefined ? "It names no format, and should be" : `Its format is ${JSON.stringify(format)}, not`;
      throw badData(origin, `${found} "${name}".`, "Check that this is the file you meant.");
    }
    const number = handWritten || typeof version === "number" ? Number(version) : NaN;
    if (number > newest) {
      const problem = `It is a version ${number} ${noun ?? `${name} file`} from a newer Surgkit, and this release reads up to version ${newest}.`;
      throw badData(origin, problem, "Upgrade Surgkit to read it. Older files still open after an upgrade.");
    }
    if (Number.isInteger(number) && number >= 1) return number;
    const problem = `Its version is ${version === undefined ? "missing" : JSON.stringify(version)}, and should be a whole number up to ${newest}.`;
    throw badData(origin, problem, "Correct that and try again.");
  }

  /** Checks a stored value of any version up to the newest, and returns its contents as the newest has them. */
  parse(value: unknown, at: Origin): T {
    const { schema, migrations, code, remedy } = this.options;
    const origin = code ? { ...at, code } : at;
    const stored = this.versionOf(value, origin);
    let contents = isFields(value) ? withoutStamp(value) : value;
    for (let from = stored; from < this.options.version; from++)
      contents = migrations?.[from]?.(contents as Fields, origin) ?? contents;
    return schema ? checked(schema, contents, origin, remedy) : (contents as T);
  }

  async read(file: string): Promise<T> {
    return this.parse(await readJson(file, this.options.code), { file });
  }

  write(file: string, contents: T & object): Promise<void> {
    return writeJson(file, this.stamp(contents));
  }

  async *readLines(file: string): AsyncGenerator<{ value: T; origin: Origin }, void> {
    for await (const { value, origin } of readJsonLines(file)) yield { value: this.parse(value, origin), origin };
  }

  writeLines(file: string, rows: Iterable<T & object>): Promise<void> {
    const stamped = function* (format: FileFormat<T>): Generator<object> {
      for (const row of rows) yield format.stamp(row);
    };
    return writeJsonLines(file, stamped(this));
  }
}

// eslint-disable-next-line @typescript-eslint/no-unused-vars -- they are named only to be left out
const withoutStamp = ({ format, version, ...contents }: Fields): Fields => contents;

const isFields = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value);
