import type { Finding } from "@surgkit/datasets";
import type { Verdict } from "../../judge.js";
import type { ClassScore } from "../../metrics/classification.js";
import type { AnswerOverlap } from "../../metrics/overlap/pool.js";
import type { SelectionScores } from "../../metrics/selection.js";
import type { AnswerRow, Control } from "../../predictions/row.js";
import type { Scores } from "../../statistics/statistic.js";
import type { EvaluationOf, RunSummary } from "../runs.js";
import type { Differences, NamedScorecard, Scorecard } from "../scorecard.js";

/** `balancedAccuracy`, `f1`, `accuracy` and `answerRate` of the questions about one finding. */
export interface FindingScores extends NamedScorecard {
  title: string;
  kind: Finding["kind"];
  /** In the order of its scale. */
  classes: ClassScore[];
  /** `confusion[true][said]`, with one more column for no answer. Null if several values hold at once. */
  confusion: number[][] | null;
}

export interface ControlScores extends Scorecard {
  /** `majority` always gives the commonest right answer of the question's task and finding. */
  name: Control | "majority";
  findings: FindingScores[];
  /** The share of its answers that are the real answer, word for word. */
  sameAnswers: number;
  /** The real scores less these. */
  differences: Differences;
}

export interface VideoEffect {
  /** What it is judged by: `correctness`, else `balancedAccuracy`, else `rougeL`. */
  metric: string;
  /** `helped` beat both no video and the wrong video with p < 0.05. `unproven` beat them, but chance could too. */
  effect: "helped" | "unproven" | "none";
  summary: string;
}

export interface SelectionReport extends SelectionScores {
  /** `auc` ranks all the frames that were scored for the subject in one operation, and is a mean over operations. */
  subjects: { name: string; count: number; auc: number | null }[];
  meanSubjectAuc: number | null;
}

export interface ScoredAnswer
  extends
    Pick<AnswerRow, "id" | "question" | "operation" | "task" | "level" | "subset">,
    Omit<AnswerOverlap, "counts"> {
  references: string[];
  prediction: string;
  /** `prediction` is null if the answer commits itself to no value. */
  label?: { finding: string; reference: string[]; prediction: string[] | null };
  /** The mean over the judges that scored it, or null if none did. */
  verdict?: Verdict | null;
  /** It rests on footage that has been excluded or masked since, and so no report quotes it. */
  withdrawn?: boolean;
}

export type Dimension = "subset" | "level" | "task" | "duration" | "fold";

/** Its own scores are pooled over all its answers. */
export interface AnswerRun extends RunSummary, Scorecard {
  /** The unweighted mean of the subsets' scores, as in SurgTEMP's table 6. Null with fewer than two subsets. */
  meanOfSubsets: Scores | null;
  /** Empty for what the rows do not say. */
  breakdowns: Record<Dimension, NamedScorecard[]>;
  /** The rows whose reference an expert wrote unaided. */
  golden: (Scorecard & { tasks: NamedScorecard[] }) | null;
  findings: FindingScores[];
  controls: ControlScores[];
  /** Null without a control that changes the video. */
  video: VideoEffect | null;
  selection: SelectionReport | null;
  /** Each judge's own means. */
  judges: { name: string; unscored: number; metrics: Scores }[];
  /** This run less the first. Null in the first. */
  differences: Differences | null;
  answers: ScoredAnswer[];
}

/** Kendall's W between the judges, from 0 to 1. */
export interface Agreement {
  /** `overall`, or a level. */
  name: string;
  /** On the order of the runs, as in SurgTEMP's table 5. Null with one run. */
  runs: number | null;
  /** On the order of single answers. */
  answers: number | null;
}

export interface AnswerEvaluation extends EvaluationOf<AnswerRun> {
  kind: "answers";
  /** The share of the questions that a reviewer verified, or an expert answered. */
  verified: number;
  /** Empty with fewer than two judges. */
  agreement: Agreement[];
}
