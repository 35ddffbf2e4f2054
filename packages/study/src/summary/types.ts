// A summary is plain data, and all its times are seconds on the recording's clock.
import type { ClassAccuracy, Evidence } from "../ask/answer.js";

/** The parts of a summary, in the order that they come. `course` has each phase, with the instruments in it. */
export type SummarySection = "overview" | "course" | "instruments" | "events" | "unusual" | "gaps";

/** One statement about an operation. */
export interface SummarySentence {
  section: SummarySection;
  text: string;
  /** In order, and never empty. A span with no label is time that was watched, or that is in doubt or not known. */
  evidence: Evidence[];
  /** It rests on a model's prediction, as its text says too. */
  predicted: boolean;
  /** For each predicted class that it rests on. */
  accuracy?: ClassAccuracy[];
}

/** A draft account of one operation. */
export interface Summary {
  operation: string;
  /** Where its recording is at hand. `fps` and `prefix` are those of a folder of frames. */
  recording?: { path: string; fps?: number; prefix?: string };
  sentences: SummarySentence[];
  /** What a reader must know that no span shows, such as how often the model is right. */
  notices: string[];
  /** What was doubtful in the files. They name those, so no report shows them. */
  warnings: string[];
}
