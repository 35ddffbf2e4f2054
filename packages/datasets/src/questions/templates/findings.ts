import type { Span } from "@surgkit/video";
import type { Finding } from "../../records/codebook.js";
import { isYesOrNo, meansAbsent } from "../pair-checks.js";
import { capital, list, plainName, sentence, the } from "../phrases.js";
import type { Draft } from "../segment.js";
import type { Task } from "../tasks.js";
import { SCENE_QUESTIONS } from "./actions.js";

/** A finding's value on one segment. */
export interface Rating {
  finding: Finding;
  values: string[];
  /** When it was seen, where that is only part of the segment. */
  events?: Span[];
}

type Wording = Pick<Draft, "questions" | "answers">;

const TASK_OF: Record<Finding["kind"], Task> = {
  cvs: "CVSA",
  difficulty: "DFA",
  "adverse-event": "AEA",
  skill: "SPA",
  other: "finding",
};

/** A rating says that a criterion is unmet, not why, so these claim only that it is not shown. */
const UNMET = new Map([
  ["two_structures", "The view does not show two, and only two, tubular structures entering the gallbladder."],
  ["hepatocystic_triangle", "The view does not show a triangle that has been cleared of fat and fibrous tissue."],
  ["cystic_plate", "The view does not show the lower gallbladder separated from the liver bed to expose the plate."],
]);

const titleOf = ({ name, title }: Finding): string => title ?? plainName(name);

const isRaised = ({ finding, values }: Rating): boolean => values[0] !== finding.scale[0];

const isNumeric = ({ scale }: Finding): boolean => scale.every((value) => /^\d+$/.test(value));

function criterion(rating: Rating): Wording {
  const { finding } = rating;
  const name = `the ${titleOf(finding)}`;
  const answer = isRaised(rating)
    ? `Yes, ${name} is achieved. ${finding.definition && sentence(finding.definition)}`
    : `No, ${name} is not achieved. ${UNMET.get(finding.name) ?? ""}`;
  return {
    questions: [
      `Is ${name} of the critical view of safety achieved?`,
      `Assess the critical view of safety: is ${name} met?`,
      `Does this view satisfy ${name} of the critical view of safety? Explain.`,
      `Has the dissection met ${name} at this point?`,
    ],
    answers: [answer.trim()],
  };
}

function presence(rating: Rating): Wording {
  const title = titleOf(rating.finding);
  const { definition } = rating.finding;
  return {
    questions: [
      `Is there evidence of ${title} in this video?`,
      `Does this part of the operation show ${title}?`,
      ...(definition ? [`Do you see ${title} here? Use this definition: ${sentence(definition)}`] : []),
    ],
    answers: [isRaised(rating) ? `Yes, there is evidence of ${title}.` : `No, there is no evidence of ${title}.`],
  };
}

function statement(rating: Rating): string {
  const { finding, values } = rating;
  const title = titleOf(finding);
  if (finding.multiple) return `${capital(title)}: ${values.length > 0 ? list(values) : "none"}.`;
  if (finding.kind === "cvs" && isYesOrNo(finding)) return `The ${title} is ${isRaised(rating) ? "" : "not "}achieved.`;
  if (isYesOrNo(finding)) return `There is ${isRaised(rating) ? "" : "no "}evidence of ${title}.`;

  const grade = isNumeric(finding) ? `${values[0]!} out of ${finding.scale.at(-1)!}` : values[0]!;
  if (finding.kind === "skill") return `I would rate the surgeon's ${title} as ${grade}.`;
  if (!isNumeric(finding) && meansAbsent(values[0]!)) return `There is no evidence of ${title} (grade: ${grade}).`;
  return `I would grade the ${title} as ${grade}.`;
}

function graded(rating: Rating): Wording {
  const { finding } = rating;
  const title = titleOf(finding);
  const isRange = isNumeric(finding) && !finding.multiple;
  const scale = isRange ? `a score from ${finding.scale[0]!} to ${finding.scale.at(-1)!}` : list(finding.scale, "or");
  const questions = finding.multiple
    ? [`What do you find here as regards ${title}?`, `For ${title}, which of these apply: ${scale}?`]
    : finding.kind === "skill"
      ? [
          `How would you rate the surgeon's ${title}? Answer with ${scale}.`,
          `Assess the surgeon's ${title} in this video, as ${scale}.`,
        ]
      : [
          `How would you grade ${title} in this video? Answer with ${scale}.`,
          `Assess this video for ${title}, and grade it as ${scale}.`,
        ];
  return { questions, answers: [statement(rating)] };
}

function ratingDraft(rating: Rating): Draft {
  const { finding, values, events } = rating;
  const word = !isYesOrNo(finding) ? graded : finding.kind === "cvs" ? criterion : presence;
  return {
    template: finding.kind,
    about: finding.name,
    task: TASK_OF[finding.kind],
    ...word(rating),
    label: { finding: finding.name, values },
    support: events && { subject: titleOf(finding), spans: events },
  };
}

function overall(ratings: readonly Rating[]): Draft {
  return {
    template: "overall",
    task: "CA",
    questions: [
      "Give an overall assessment of this part of the operation.",
      "Summarise your findings on this video.",
      "What would you report after reviewing this video?",
    ],
    answers: [ratings.map(statement).join(" ")],
  };
}

/** Hypothetical, as in the paper: the answer is the codebook's, whatever the video shows. */
function planning({ finding }: Rating): Draft {
  const title = finding.kind === "skill" ? `poor ${titleOf(finding)}` : titleOf(finding);
  const premise = finding.kind === "cvs" ? `the ${title} could not be met` : `you encountered ${title}`;
  return {
    template: "planning",
    about: finding.name,
    task: "IP",
    questions: [
      `Suppose ${premise} at this stage. How should the plan change?`,
      `If ${premise} here, how would you proceed?`,
    ],
    answers: [sentence(finding.implication!)],
  };
}

export function findingDrafts(ratings: readonly Rating[]): Draft[] {
  const wide = ratings.length > 1 && ratings.some(({ finding }) => finding.kind !== "cvs");
  const actionable = ratings.filter(({ finding }) => finding.implication);
  // The same few answers on every segment would swamp the other tasks.
  const planned = actionable.some(isRaised) ? actionable.filter(isRaised) : actionable.slice(0, 1);
  return [...ratings.map(ratingDraft), ...(wide ? [overall(ratings)] : []), ...planned.map(planning)];
}

export const ratingFact = (rating: Rating): string =>
  `${statement(rating)}${rating.finding.definition && ` Definition: ${sentence(rating.finding.definition)}`}`;

/** From the classes of a keyframe's boxes. */
export function anatomyDrafts(objects: readonly string[]): Draft[] {
  const values = objects.map(plainName).filter((name) => name !== "tool");
  if (values.length === 0) return [];
  const questions = ["Which anatomical structures can be identified?", "Name the anatomy that this view shows."];
  const answers = [`The view shows ${list(values.map(the))}.`];
  return [{ template: "anatomy", task: "ASP", questions, answers, label: { finding: "object", values } }];
}

const GIVES_REASON = /\b(because|in order to|so that|so as to|to (avoid|prevent|expose|protect))\b/i;

/** A clinician's words are the answer as they stand. */
export function captionDrafts(caption: string): Draft[] {
  const scene: Draft = { template: "caption", task: "SSD", questions: SCENE_QUESTIONS, answers: [sentence(caption)] };
  const reasons = caption.split(/(?<=[.!?])\s+/).filter((part) => GIVES_REASON.test(part));
  if (reasons.length === 0) return [scene];
  const questions = [
    "What is the surgeon doing here, and why?",
    "What is the purpose of this manoeuvre?",
    "Explain the reasoning behind the step shown.",
  ];
  return [scene, { template: "reason", task: "ARR", questions, answers: [reasons.map(sentence).join(" ")] }];
}
