import type { Standing, TaskStanding } from "../../src/learning/schemas.js";
import { counted, listed } from "../../src/learning/words.js";

/** What the one button does. Without a `job`, it leads to the editor. */
export interface Next {
  text: string;
  why: string;
  job?: [url: string, body: object];
  recording?: string;
}

export const needsTraining = ({ lack, model, outdated }: TaskStanding): boolean => !lack && (!model || !!outdated);

export function nextStep({ tasks, unpredicted, unlabelled, doubtful }: Standing, unindexed: number): Next {
  const names = tasks.filter(needsTraining).map(({ name }) => name);
  if (names.length > 0) {
    const why = `This learns ${listed(names)} from the labels, and then predicts every operation.`;
    return { text: "Train and predict", why, job: ["api/train", { tasks: names, predict: true }] };
  }
  if (unpredicted > 0) {
    const why = "Predictions never replace what a person has marked.";
    return { text: `Predict ${counted(unpredicted)}`, why, job: ["api/predict", {}] };
  }
  if (unindexed > 0) {
    const why = "This is the slow step, and is done once. You can label while it runs.";
    return { text: `Index ${counted(unindexed)}`, why, job: ["api/index", {}] };
  }
  if (doubtful[0]) {
    const why = "Everything is up to date. What you correct or confirm teaches the next model.";
    return { text: "Check the least certain", why, recording: doubtful[0].recording };
  }
  const why = tasks.some(({ model }) => model)
    ? "Everything is up to date."
    : "A model needs more labels to learn from.";
  return { text: "Label an operation", why, recording: unlabelled[0]?.recording };
}
