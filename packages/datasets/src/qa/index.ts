export { readQuestions, writeQuestions } from "./question-file.js";
