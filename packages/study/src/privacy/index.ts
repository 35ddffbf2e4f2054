// `@surgkit/study/privacy`: what people decide about suggestions. It loads quickly, and needs no encoder.
export { isSheetCurrent } from "../deidentify/records.js";
export { Decisions, type DecisionInput, type Extent, type PrivacyReview } from "./decisions.js";
export type { Decision, Suggestion } from "./suggestions.js";
