export { readQuestions, writeQuestions } from "./question-file.js";
export { buildQuestionSet, type QuestionSetOptions, type QuestionSetSummary } from "./build.js";
export { readQuestionSet } from "./folder.js";
export type { SideCount, TaskCount } from "./summary.js";
