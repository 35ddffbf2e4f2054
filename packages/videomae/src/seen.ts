// Whether weights have seen the operations that they are scored on, as far as names can tell.
import { SurgkitError } from "@surgkit/base";
import { some } from "@surgkit/base/internal";
import { checkUnseen } from "@surgkit/core/training";
import { RANDOM_WEIGHTS, type ModelRecord } from "./checkpoint/record.js";
import { distinct, type VideoClip } from "./data/clip.js";

/** The clip builder's source for recordings that are in no dataset. It names their operations by their paths. */
const UNLABELLED = "unlabelled";

type Scored = Pick<VideoClip, "operation" | "pseudonyms" | "dataset">;

/** A recording's name, less the ending of a video or a manifest. */
export const stemOf = (name: string): string => name.replace(/(\.surgkit)?\.[a-z][a-z\d]{1,3}$/i, "");

const isUnlabelled = (name: string): boolean => name.startsWith(`${UNLABELLED}/`);
const hasNoDataset = (name: string): boolean => isUnlabelled(name) || !name.includes("/");

function shortName(name: string): string {
  const last = name.split("/").at(-1)!;
  return isUnlabelled(name) ? stemOf(last) : last;
}

/** `A` and `unlabelled/videos/A.mp4` are both taken for `hospital/A`. Two datasets may each have an `A` of their own. */
function among(seen: readonly string[], scored: readonly string[]): string[] {
  const shortNames = (names: readonly string[]): Set<string> => new Set(names.map(shortName));
  const whole = new Set(seen);
  const [all, loose] = [shortNames(seen), shortNames(seen.filter(hasNoDataset))];
  const labelled = shortNames(seen.filter((name) => !isUnlabelled(name)));
  // Two unlabelled recordings have paths to tell them apart, and recorders use the same file names in every folder.
  const rivalsOf = (name: string): Set<string> => (isUnlabelled(name) ? labelled : hasNoDataset(name) ? all : loose);
  return scored.filter((name) => whole.has(name) || rivalsOf(name).has(shortName(name)));
}

/**
 * Refuses operations that the weights have been trained on, or whose names cannot be compared with those, unless
 * `allowSeen`. Returns what the user should be told about the scores.
 */
export function checkOperations(record: ModelRecord, scored: readonly Scored[], allowSeen = false): string[] {
  if (scored.length === 0) return [];
  const names = distinct(scored.map(({ operation }) => operation));
  const [trained, validated] = [among(record.operations.trained, names), among(record.operations.validated, names)];
  const keys = new Set(record.operations.trained.map((name) => record.pseudonyms?.[name]));
  const unknown = scored.filter(({ pseudonyms }) => keys.size > (keys.has(pseudonyms) ? 1 : 0));
  const incomparable =
    unknown.length > 0 &&
    `Whether the model was trained on ${some(distinct(unknown.map(({ operation }) => operation)))} cannot be checked: ` +
      "some of the names are pseudonyms, and not all are from one key.";
  if (!allowSeen) {
    checkUnseen(trained, names, "Score other operations, or insist with --allow-seen.");
    const remedy = "Build all the clips with the same --pseudonyms key, or insist with --allow-seen.";
    if (incomparable) throw new SurgkitError("DATA_LEAK", `${incomparable} ${remedy}`);
  }
  return [
    trained.length > 0 &&
      `The model was trained on ${some(trained)}, so it will do better here than on a new operation.`,
    validated.length > 0 && `The model was validated on ${some(validated)}, which may flatter it.`,
    incomparable,
    [...record.data, ...scored].some(({ dataset }) => dataset === UNLABELLED) &&
      "Unlabelled recordings are known by their file names at most. Check that no operation is both trained on and scored.",
    record.origin !== RANDOM_WEIGHTS &&
      `The first weights, ${record.origin}, were not trained with Surgkit, so which operations they have seen is not known.`,
  ].filter((notice) => notice !== false);
}
