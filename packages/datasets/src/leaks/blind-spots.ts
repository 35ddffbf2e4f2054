import type { HashedSide } from "./copies.js";
import type { Sample } from "./samples.js";
import type { AuditOptions } from "./types.js";

export interface Side {
  name: "train" | "test";
  all: readonly Sample[];
  /** Those whose pixels matter. */
  samples: readonly Sample[];
  /** Absent if nothing was decoded. */
  hashed?: HashedSide;
}

const MAX_FAILURES_SHOWN = 10;

function aboutNames({ name, all }: Side): string[] {
  const nameless = all.filter(({ operations }) => operations.length === 0);
  if (nameless.length === 0) return [];
  return [
    `${nameless.length} of ${all.length} ${name} rows, such as ${nameless[0]!.label}, name no operation, so other ` +
      'pieces of their operations can go unnoticed. Add an "operation" column, or give a pattern that finds it in a path.',
  ];
}

function aboutPixels({ name, all, samples, hashed }: Side): string[] {
  const absent = samples.filter(({ media }) => media.kind === "absent");
  const { blank = [], failures = [] } = hashed ?? {};
  const unshown = failures.length - MAX_FAILURES_SHOWN;
  return [
    absent.length > 0 &&
      `${absent.length} of ${all.length} ${name} rows were compared by name alone, since their files are not here. ` +
        `One is ${absent[0]!.media.path}.`,
    blank.length > 0 &&
      `${blank.length} of the ${name} side's files, such as ${blank[0]!.path}, are too dark or plain to compare by look.`,
    ...failures.slice(0, MAX_FAILURES_SHOWN).map((failure) => `A ${name} file was compared by name alone. ${failure}`),
    unshown > 0 && `Another ${unshown} of the ${name} side's files could not be read.`,
  ].filter((warning) => warning !== false);
}

/** What the audit could not check, so that a pass is not taken for more than it is. */
export function blindSpots(
  sides: readonly Side[],
  unidentified: readonly string[],
  { pixels }: AuditOptions,
): string[] {
  const keys = new Set(sides.flatMap(({ all }) => all.map(({ pseudonyms }) => pseudonyms)));
  const people = sides.flatMap(({ all }) =>
    all.filter(({ patients, surgeons }) => patients.length + surgeons.length > 0),
  );
  const peopleKeys = new Set(people.map(({ peoplePseudonyms }) => peoplePseudonyms));
  return [
    // Comparing pixels tells of each file that it cannot read.
    pixels === false &&
      unidentified.length > 0 &&
      `${unidentified.length} files were compared by name alone. ${unidentified[0]!}`,
    keys.size === 1 &&
      peopleKeys.size > 1 &&
      "The rows' patients and surgeons are not all pseudonyms from one key, so they could not be compared. Give the key.",
    keys.size > 1 &&
      "The rows' names are not all pseudonyms from one key, so equal operations may differ in name. Give the key.",
    ...sides.flatMap(aboutNames),
    ...(pixels === false ? [] : sides.flatMap(aboutPixels)),
  ].filter((warning) => warning !== false);
}
