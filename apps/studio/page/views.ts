import type { VNode } from "preact";
import type { Kind, Status } from "../src/schemas.js";
import { AskView } from "./ask/view.js";
import { CompareView } from "./compare/view.js";
import { FindView } from "./find/view.js";
import { HomeView } from "./home/view.js";
import { LabelView } from "./label/view.js";
import { LearnView } from "./learn/view.js";
import { PrivacyView } from "./privacy/view.js";
import { ReviewView } from "./review/view.js";

export interface ViewEntry {
  title: string;
  /** What must be chosen first. A view without one is of the whole folder, and its `path` is empty. */
  needs?: { kind: Kind; purpose: string };
  View: (props: { path: string; status: Status }) => VNode;
}

/** By their names in the address. */
export const VIEWS: Record<string, ViewEntry> = {
  home: { title: "Operations", View: HomeView },
  label: {
    title: "Label",
    View: LabelView,
    needs: { kind: "recordings", purpose: "Mark its phases and instruments, or correct what a model has predicted." },
  },
  learn: { title: "Train", View: LearnView },
  find: {
    title: "Find",
    View: FindView,
    needs: { kind: "recordings", purpose: "Stop at a frame, and find moments like it in every operation." },
  },
  ask: {
    title: "Ask",
    View: AskView,
    needs: { kind: "recordings", purpose: "Ask about it, and watch what each answer rests on." },
  },
  exclude: {
    title: "Privacy",
    View: PrivacyView,
    needs: {
      kind: "recordings",
      purpose: "Hide footage from outside the body and names in the picture, and make a copy to pass on.",
    },
  },
  review: {
    title: "Review",
    View: ReviewView,
    needs: {
      kind: "sets",
      purpose: "Rate its questions and answers beside their clips, or write answers of your own.",
    },
  },
  compare: {
    title: "Compare",
    View: CompareView,
    needs: { kind: "runs", purpose: "See each of a model's answers beside its reference and its video." },
  },
};
