// A question put to the folder's study, in either of the processes that answer.
import type { Reader, StudyAnswer } from "@surgkit/study";
import type { GivenAnswer } from "../answer-schemas.js";
import type { Config } from "../options.js";
import type { JobTask } from "../processes/protocol.js";
import type { QuestionRequest } from "../schemas.js";
import { askedStudies } from "./asked-study.js";
import type { RecordingInfo } from "./recording-cache.js";

/** `earlier` is the conversation so far, oldest first. */
export type Asked = QuestionRequest & { earlier: Pick<GivenAnswer, "question" | "limits" | "reading">[] };
export type AskInput = Asked & Pick<RecordingInfo, "path" | "duration" | "version">;

export type Ask = (input: AskInput, look: Reader["look"], task: JobTask) => Promise<GivenAnswer>;

export function createAsk(config: Config): Ask {
  const studyOf = askedStudies(config);
  return async ({ path, version, duration, question, span, earlier }, look, task) => {
    await using study = await studyOf({ path, version });
    const options = {
      from: span?.from,
      // A span that has no end is given a distant one, which an answer must not repeat.
      to: span && (span.to < duration || span.to <= span.from) ? span.to : undefined,
      ...task,
      reader: { name: "SurgTEMP", look },
      earlier: earlier as StudyAnswer[],
    };
    const answer = await study.ask(path, question, options);
    // A label may run to an end that it does not know, which JSON cannot hold.
    const evidence = answer.evidence.map((own) => (own.to === Infinity ? { ...own, to: duration } : own));
    return { frames: [], ...answer, evidence } as GivenAnswer;
  };
}
