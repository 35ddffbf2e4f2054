import { existsSync } from "node:fs";
import { SurgkitError } from "@surgkit/base";
import { badData, checkInteger, FileFormat, idKey, invalidArgument, readJson } from "@surgkit/base/internal";
import { z } from "zod";
import type { Part, Split } from "../records/record.js";

const operations = z.array(z.string().trim().min(1));

const schema = z.strictObject({
  seed: z.int().min(0).optional(),
  train: operations.optional(),
  val: operations.optional(),
  test: operations.optional(),
  folds: z.array(operations.min(1)).min(2).optional(),
  /** Operations that share a patient or surgeon, so that an edit that parts them is refused. */
  together: z.array(operations).optional(),
});
/** The operations on each side. With `folds`, only `test` may also be given. */
export type SplitPlan = z.infer<typeof schema>;

const FORMAT = new FileFormat({ name: "surgkit-split", version: 1, schema, handWritten: true });

/** The lists of a plan that are not empty, by names such as `train` and `fold 2`. */
export function sidesOf({ train = [], val = [], test = [], folds = [] }: SplitPlan): [string, string[]][] {
  const numbered = folds.map((fold, i): [string, string[]] => [`fold ${i + 1}`, fold]);
  return [...numbered, ...Object.entries({ train, val, test })].filter(([, listed]) => listed.length > 0);
}

/** Gives each operation's side, however its name is spelt. */
function checkPlan(file: string, plan: SplitPlan): (operation: string) => string | undefined {
  const leak = (problem: string): Error => new SurgkitError("DATA_LEAK", `${file}: ${problem}`);
  if (plan.folds && (plan.train?.length || plan.val?.length)) {
    throw badData({ file }, 'It has "folds" as well as "train" or "val".', "Keep one or the other.");
  }
  const sides = new Map<string, { side: string; operation: string }>();
  for (const [side, listed] of sidesOf(plan)) {
    for (const operation of listed) {
      const other = sides.get(idKey(operation)) ?? { side, operation };
      if (other.side !== side) {
        const alias = other.operation === operation ? "" : `, also spelt ${other.operation},`;
        throw leak(`${operation}${alias} is in both ${other.side} and ${side}. Keep it in one.`);
      }
      sides.set(idKey(operation), other);
    }
  }
  const sideOf = (operation: string): string | undefined => sides.get(idKey(operation))?.side;
  if (sides.size === 0) throw badData({ file }, "It lists no operations.", 'Make one with "surgkit data split".');
  for (const group of plan.together ?? []) {
    const [first, ...rest] = group.filter((operation) => sideOf(operation));
    const stray = rest.find((operation) => sideOf(operation) !== sideOf(first!));
    if (stray === undefined) continue;
    const places = `${first!} is in ${sideOf(first!)!} and ${stray} is in ${sideOf(stray)!}`;
    throw leak(`${places}, but they share a patient or surgeon. Move them together.`);
  }
  return sideOf;
}

/** Refuses a plan that `readSplit` would refuse and, without `replace`, to write over a different one. */
export async function writeSplit(
  file: string,
  plan: SplitPlan,
  { replace }: { replace?: boolean } = {},
): Promise<void> {
  checkPlan(file, FORMAT.parse(plan, { file }));
  // A model that was trained on the old split has seen some of the new test set.
  if (!replace && existsSync(file) && JSON.stringify(await readJson(file)) !== JSON.stringify(FORMAT.stamp(plan))) {
    throw invalidArgument(`${file} exists, and is not this split. Choose another file, or add --replace.`);
  }
  await FORMAT.write(file, plan);
}

/**
 * Reads a split, and refuses one that has an operation or a patient on two sides. `fold` counts from 1. That fold is
 * `test` and the others are `train`, unless the file holds out a test set, which makes the fold `val`.
 */
export async function readSplit(file: string, { fold }: { fold?: number } = {}): Promise<Split> {
  const plan = await FORMAT.read(file);
  const sideOf = checkPlan(file, plan);
  const count = plan.folds?.length;
  if (fold === undefined) {
    if (count) throw invalidArgument(`${file} has ${count} folds. Choose one with --fold, from 1 to ${count}.`);
  } else if (count) checkInteger(`The fold of ${file}`, fold, 1, count);
  else throw invalidArgument(`${file} is one split, with no folds. Leave out --fold.`);
  return {
    partOf(operation) {
      const side = sideOf(operation);
      if (!side?.startsWith("fold")) return side as Part | undefined;
      if (side !== `fold ${fold!}`) return "train";
      return plan.test?.length ? "val" : "test";
    },
  };
}
