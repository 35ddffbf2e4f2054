// Whether an answer is right. A finding is read as `eval` reads it, and other answers must say what the reference says.
import { isDeepStrictEqual } from "node:util";
import { badData, invalidArgument } from "@surgkit/base/internal";
import { CVS_FINDINGS, type Codebook, type Finding } from "@surgkit/datasets";
import { readPredictions, type AnswerRow } from "@surgkit/eval";
import { findCodebook, readRunRecord, ruleReader } from "@surgkit/eval/internal";
import type { GradedRow } from "./rule.js";
import { gistOf, wordsOf } from "./wording.js";

/** The "no" of "No instrument is in view" answers no question of yes or no. */
export function yesOrNo(text: string): boolean | undefined {
  const word = /^[\s*_"]*(yes|no)[\s*_"]*(?:[,.!;:–—]|- |$)/i.exec(text)?.[1];
  return word === undefined ? undefined : word.toLowerCase() === "yes";
}

/** With the critical view's criteria, which need no file. The first finding of a name counts. */
export function withBuiltIn(codebook: Codebook | undefined): Codebook {
  const all = [...(codebook?.findings ?? []), ...CVS_FINDINGS];
  return { findings: all.filter(({ name }, i) => all.findIndex((other) => other.name === name) === i) };
}

export const findingOf = ({ label }: AnswerRow, { findings }: Codebook): Finding | undefined =>
  label && findings.find(({ name }) => name === label.finding);

export async function readAnswers(file: string): Promise<AnswerRow[]> {
  const { kind, rows } = await readPredictions(file);
  if (kind === "answers") return rows;
  throw badData({ file }, "It holds classifications, and not answers.", "Give what surgkit predict wrote.");
}

export function gradeRows(rows: readonly AnswerRow[], codebook: Codebook): GradedRow[] {
  const readers = new Map(codebook.findings.map((finding) => [finding, ruleReader(finding, codebook)]));
  return rows.map((row) => {
    const { id, question, prediction = "", video, operation = video, span, confidence } = row;
    const [other, references] = [row.controls?.otherVideo, [row.reference ?? []].flat()];
    if (other === undefined) {
      const remedy = "Predict two or more operations with --control other-video.";
      throw invalidArgument(`The answer to "${id}" has no control with the wrong video. ${remedy}`);
    }
    if (question === undefined || operation === undefined || references.length === 0)
      throw invalidArgument(
        `The answer to "${id}" needs its question, reference and operation, as predict writes them.`,
      );
    const finding = findingOf(row, codebook);
    const agrees = (text: string, reference: string): boolean =>
      yesOrNo(reference) === undefined
        ? isDeepStrictEqual(wordsOf(text), wordsOf(reference))
        : yesOrNo(text) === yesOrNo(reference);
    const isRight = (text: string): boolean =>
      finding
        ? isDeepStrictEqual(readers.get(finding)!(text, question)?.toSorted(), row.label!.values.toSorted())
        : references.some((reference) => agrees(text, reference));
    const kind = finding?.name ?? `${gistOf(question)}?`;
    return {
      kind,
      operation,
      video,
      span,
      right: isRight(prediction),
      rightWithOtherVideo: isRight(other),
      confidence,
    };
  });
}

/**
 * Grades a file that `predict` wrote with the wrong-video control, row for row, for `judgeKinds`. A row's kind is its label's
 * finding, such as `instrument`, or else the gist of its question. The codebook is the run's, or the one beside the file.
 */
export async function gradePredictions(file: string): Promise<GradedRow[]> {
  const codebook = (await readRunRecord(file))?.codebook ?? (await findCodebook(undefined, file));
  return gradeRows(await readAnswers(file), withBuiltIn(codebook));
}
