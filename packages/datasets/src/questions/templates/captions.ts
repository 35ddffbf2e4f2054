import { sentence } from "../phrases.js";
import type { Draft } from "../segment.js";
import { SCENE_QUESTIONS } from "./actions.js";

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
