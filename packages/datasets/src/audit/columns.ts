import type { AuditRow } from "../leaks/types.js";
import { nameKey } from "../tables/cells.js";

const PATHS = "video_path video_file clip_path image_path frame_path file_path relative_path path file_name file";

/** What people call each field, in order of preference. */
const NAMES = {
  video: `${PATHS} video recording clip image`,
  // Beside a column of paths, `video` names what each was cut from.
  operation: "operation operation_id source_video case case_id video_id video_name vid video",
  patient: "patient patient_id lesion lesion_id student",
  surgeon: "surgeon surgeon_id",
  dataset: "dataset dataset_name",
};
type Field = keyof typeof NAMES;

const KEYS = Object.entries(NAMES).map(([field, names]) => [field as Field, names.split(" ").map(nameKey)] as const);

export type Columns = Partial<Record<Field, string>>;

/** Which of a header's or an object's `names` holds each field. */
export function matchColumns(names: readonly string[]): Columns {
  const unused = new Map(names.map((name) => [nameKey(name), name]));
  const columns: Columns = {};
  for (const [field, keys] of KEYS) {
    const key = keys.find((key) => unused.has(key));
    if (key === undefined) continue;
    columns[field] = unused.get(key);
    unused.delete(key);
  }
  return columns;
}

/** Where no column gives a path, a row goes by its operation. Undefined if it has neither. */
export function pickFields(columns: Columns, cell: (name: string) => string | undefined): AuditRow | undefined {
  const [video, operation, patient, surgeon, dataset] = KEYS.map(([field]) => columns[field] && cell(columns[field]));
  const name = video || operation;
  return name ? { video: name, operation, patient, surgeon, dataset } : undefined;
}
