import type { TaskOptions } from "@surgkit/base";
import type { OpenOptions } from "@surgkit/video";
import type { StudyAnswer } from "./answer.js";
import type { LookRequest, Reader } from "./look/reader.js";

/** Gives the reader when a question first needs one. It is told that question, so that it can refuse work that would not fit. */
export type LoadReader = (task: TaskOptions, first: LookRequest) => Promise<Reader & Partial<Disposable>>;

/** `from`, `to` and `exclude` narrow what is computed as well as what is looked at. */
export interface StudyAskOptions extends TaskOptions, Pick<OpenOptions, "from" | "to" | "exclude" | "fps" | "prefix"> {
  /** The conversation about this operation so far, oldest first, as questions or as their answers. A follow-up refers to it. */
  earlier?: readonly (string | Pick<StudyAnswer, "question" | "limits" | "reading">)[];
  /** For this question, in place of the study's. With `false`, no model looks. */
  reader?: Reader | LoadReader | false;
}
