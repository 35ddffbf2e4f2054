// Identifies the footage that questions are about, for the check of which operations a model has seen.
import { realpath } from "node:fs/promises";
import { join } from "node:path";
import { fileError } from "@surgkit/base/internal";
import type { OperationFootage } from "@surgkit/core/training";
import type { Recording } from "@surgkit/video";
import { internalsOf } from "@surgkit/video/internal";

/** The video and operation that a question is about. */
export interface QuestionSource {
  /** Whatever `openRecording` opens with no options. */
  video: string;
  /** What must not be both trained and scored on. Without it, the video's path stands in. */
  operation?: string;
  /** Names the key that made `operation`, where that is a pseudonym. */
  pseudonyms?: string;
  /** The ids of the footage that the video was made from, where it cannot tell them itself. */
  sourceIds?: readonly string[];
}

function filesOf(recording: Recording): Promise<string[]> {
  // A folder's first frame stands for it, since one folder may hold many operations' frames.
  const files = internalsOf(recording).parts.map(({ source }) => join(source.path, source.names?.[0] ?? ""));
  const real = (file: string): Promise<string> =>
    realpath(file).catch((error: unknown) => {
      throw fileError(error, "read", file);
    });
  return Promise.all(files.map(real));
}

export async function footageOf(
  questions: readonly (QuestionSource & { recording: Recording })[],
): Promise<OperationFootage[]> {
  const files = new Map<Recording, string[]>();
  for (const { recording } of questions) if (!files.has(recording)) files.set(recording, await filesOf(recording));
  return questions.map(({ video, operation, pseudonyms, sourceIds = [], recording }) => ({
    operation: operation ?? video,
    pseudonyms: operation === undefined ? undefined : pseudonyms,
    sourceIds: [...recording.sourceIds, ...sourceIds],
    files: files.get(recording),
    video,
  }));
}
