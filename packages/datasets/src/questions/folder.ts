// The layout of a question set's folder.
import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { dirname, join, resolve, sep } from "node:path";
import { FileFormat, invalidArgument, readJson, storedPath } from "@surgkit/base/internal";
import { writeManifestLink } from "@surgkit/video/internal";
import { z } from "zod";
import { checkOutputFolder, removeFiles } from "../building/output-folder.js";
import { readCodebook } from "../hospital/codebook-file.js";
import type { Finding } from "../records/codebook.js";
import { writeFootageManifest } from "../records/footage.js";
import type { Pseudonymizer } from "../records/pseudonyms.js";
import type { Question } from "../records/question.js";
import { PARTS, type Part } from "../records/record.js";
import { readQuestions, writeQuestions, type ReadQuestionsOptions } from "./question-file.js";
import { reviewsFolder } from "./review/reviewer-journal.js";
import type { QuestionSource } from "./source.js";

const STATE = ".questions";

export const journalFile = (folder: string): string => join(folder, STATE, "replies.jsonl");
export const asBuiltFile = (folder: string): string => join(folder, STATE, "as-built.jsonl");
export const codebookFile = (folder: string): string => join(folder, "codebook.json");
const aboutFile = (folder: string): string => join(folder, "questions.json");
const partFile = (folder: string, part: string): string => join(folder, `${part}.jsonl`);
export const recordingFile = (folder: string, { alias }: QuestionSource): string =>
  resolve(folder, "recordings", `${alias}.json`);

/** A set's pairs, once reviews have been applied. */
export interface ReviewedPairs {
  kept: Question[];
  rejected: Question[];
  disputed: Question[];
  golden: Question[];
}

/** Refuses a folder whose files a build would replace, unless a build made them. */
export function checkFolder(folder: string): Promise<void> {
  // A copy may have left the hidden folder behind.
  const isSet = (names: string[]): boolean =>
    names.includes(STATE) || (existsSync(aboutFile(folder)) && names.includes("recordings"));
  return checkOutputFolder(folder, "built question set", isSet);
}

const aboutFormat = new FileFormat({ name: "surgkit-question-set", version: 1, schema: z.looseObject({}) });

/** Records how the set was built. */
export const writeAbout = (folder: string, about: Record<string, unknown>): Promise<void> =>
  aboutFormat.write(aboutFile(folder), about);

/** Refuses to put names back in a set, or to change the ids that its reviews go by. */
export async function checkPseudonyms(folder: string, marker: string | undefined): Promise<void> {
  if (!existsSync(aboutFile(folder))) return;
  const { pseudonyms } = Object(await readJson(aboutFile(folder))) as { pseudonyms?: unknown };
  if (pseudonyms === marker) return;
  if (pseudonyms !== undefined) {
    throw invalidArgument(
      `${folder} holds a set with pseudonyms. Give --pseudonyms with the key that made them, or choose another folder.`,
    );
  }
  if (!existsSync(reviewsFolder(folder))) return;
  throw invalidArgument(
    `The reviews in ${folder} go by ids that hold names. Build it without --pseudonyms, and pass it on with ` +
      '"surgkit data qa export --pseudonyms"; or choose another folder.',
  );
}

/** Footage in the folder that holds the set is likely to move with it. Any other is likely to stay where it is. */
export async function writeRecordings(
  folder: string,
  sources: readonly QuestionSource[],
  pseudonymizer: Pseudonymizer,
): Promise<void> {
  const project = join(dirname(resolve(folder)), sep);
  for (const source of sources) {
    const file = recordingFile(folder, source);
    const store = (path: string): string =>
      resolve(path).startsWith(project) ? storedPath(file, path) : resolve(path);
    const { alias, sourceIds, footage, unlabelled: exclude } = source;
    const name = pseudonymizer.key.sign("manifest", JSON.stringify([alias, sourceIds, footage.fps, exclude]));
    await (pseudonymizer.hidesFiles
      ? writeManifestLink(file, name, (target) => writeFootageManifest(target, footage, { exclude, store: resolve }))
      : writeFootageManifest(file, footage, { exclude, store }));
  }
}

/** Removes the manifests that an earlier build wrote for other sources. */
export function sweepRecordings(folder: string, sources: readonly QuestionSource[]): Promise<void> {
  const written = sources.map((source) => recordingFile(folder, source));
  return removeFiles(resolve(folder, "recordings"), /^[\w-]+\.json$/, written);
}

/** `leftOut` are the pairs that were rejected or disputed until now. */
export async function writeSet(
  folder: string,
  { kept, rejected, disputed, golden }: ReviewedPairs,
  leftOut: readonly Question[] = [],
): Promise<void> {
  // All that leave a side or return to one go here first, so that a pair is in some file at every moment.
  const moving = new Map([...leftOut, ...rejected, ...disputed].map((question) => [question.id, question]));
  if (moving.size > 0) await writeQuestions(partFile(folder, "rejected"), moving.values());
  for (const part of PARTS) {
    await writeQuestions(
      partFile(folder, part),
      kept.filter((question) => question.part === part),
    );
  }
  for (const [name, questions] of Object.entries({ golden, disputed, rejected })) {
    const bySide = questions.toSorted((a, b) => PARTS.indexOf(a.part!) - PARTS.indexOf(b.part!));
    if (bySide.length > 0) await writeQuestions(partFile(folder, name), bySide);
    else await rm(partFile(folder, name), { force: true });
  }
}

/** Throws unless `folder` holds a set. */
export function partsIn(folder: string): Part[] {
  const parts = PARTS.filter((part) => existsSync(partFile(folder, part)));
  if (parts.length === 0) {
    throw invalidArgument(`${folder} has no train.jsonl, val.jsonl or test.jsonl. Give the folder of a question set.`);
  }
  return parts;
}

/** One of the files that applying reviews writes beside the sides. */
export async function readApplied(
  folder: string,
  name: Exclude<keyof ReviewedPairs, "kept">,
  options: ReadQuestionsOptions = {},
): Promise<Question[]> {
  const file = partFile(folder, name);
  return existsSync(file) ? readQuestions(file, { ...options, check: false }) : [];
}

/** The pairs that reviews have taken out of a set. */
export async function readLeftOut(folder: string, options: ReadQuestionsOptions = {}): Promise<Question[]> {
  return [...(await readApplied(folder, "rejected", options)), ...(await readApplied(folder, "disputed", options))];
}

/**
 * The pairs of a set's train, val and test files, each with its `part`. `rejected` adds all that is left out: the rejected,
 * the disputed, and those whose footage has since been excluded.
 */
export async function readQuestionSet(
  folder: string,
  options: { rejected?: boolean } & ReadQuestionsOptions = {},
): Promise<Question[]> {
  const questions = new Map<string, Question>();
  for (const part of partsIn(folder)) {
    for (const question of await readQuestions(partFile(folder, part), { check: !options.rejected, ...options })) {
      const other = questions.get(question.id)?.part;
      if (other) throw invalidArgument(`${folder} has the id "${question.id}" in ${other} and in ${part}. Change one.`);
      questions.set(question.id, { ...question, part });
    }
  }
  for (const question of options.rejected ? await readLeftOut(folder, options) : []) {
    if (!questions.has(question.id)) questions.set(question.id, question);
  }
  return [...questions.values()];
}

export const readFindings = async (folder: string): Promise<Finding[]> =>
  existsSync(codebookFile(folder)) ? (await readCodebook(codebookFile(folder))).findings : [];
