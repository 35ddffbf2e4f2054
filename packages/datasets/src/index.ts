export { auditSplit, type AuditSide } from "./audit/audit.js";
export { buildClips, type ClipsOptions } from "./clips/build-clips.js";
export { buildSurgBench, type SurgBenchOptions } from "./clips/build-surgbench.js";
export type { ClipBuild } from "./clips/build.js";
export type { Clip } from "./clips/manifest.js";
export type { ClipBuildOptions } from "./clips/options.js";
export { readClipBuild, type ClipBuildSummary } from "./clips/summary.js";
export {
  findWithdrawnClips,
  readClips,
  refuseWithdrawnClips,
  type ReadClipsOptions,
  type WithdrawnClips,
} from "./clips/withdrawn.js";
export type { Codebook, Finding } from "./records/codebook.js";
export { readCodebook, writeCodebook } from "./hospital/codebook-file.js";
export { CVS_FINDINGS } from "./hospital/cvs.js";
export { importRecordings, type ImportOptions, type ImportResult } from "./hospital/import/import-recordings.js";
export type { ImportedFile, ImportedOperation } from "./hospital/import/imported-operation.js";
export { inspectDataset, type InspectOptions } from "./inspect/inspect.js";
export type { Inspection } from "./inspect/inspection.js";
export { writeInspectionReport } from "./inspect/report.js";
export { formatInspection } from "./inspect/summary.js";
export { findLabelled, findLabelledFor, type LabelledOperation, type LabelSet } from "./labels/label-set.js";
export { readLabels } from "./labels/read-labels.js";
export { findReference, type RecordingReference } from "./labels/reference.js";
export { describeAudit, leakError } from "./leaks/describe.js";
export type { Audit, AuditCounts, AuditOptions, AuditRow, Overlap, OverlapReason } from "./leaks/types.js";
export type { LoadedRecord, Loader, LoaderContext } from "./loaders/loader.js";
export { findOperation } from "./loaders/operations.js";
export { SURGBENCH_TASKS, type SurgBenchTask } from "./loaders/sources/surgbench-taxonomy.js";
export { openFootage, writeFootageManifest } from "./records/footage.js";
export type { PseudonymOptions } from "./records/pseudonyms.js";
export { buildQuestionSet, type QuestionSetSummary } from "./questions/build.js";
export { convertFromLlava, convertToLlava } from "./questions/convert.js";
export { readQuestionSet } from "./questions/folder.js";
export { exportLlava, importLlava, type LlavaExportOptions } from "./questions/llava.js";
export type { QuestionSetOptions } from "./questions/options.js";
export { readQuestions, writeQuestions, type ReadQuestionsOptions } from "./questions/question-file.js";
export { reviewProgress, type ReviewProgress } from "./questions/review/progress.js";
export { readReviewHistory, readReviews, saveReviews, type Review } from "./questions/review/review-file.js";
export { sampleQuestions, type SampleOptions } from "./questions/review/sample.js";
export { readSeen, saveSeen, type SeenOptions } from "./questions/review/seen-file.js";
export { answersKnownFrom, type ShownAnswer } from "./questions/review/blind.js";
export {
  readStoredSet,
  standingsOf,
  type PairStanding,
  type PairState,
  type PairVerdict,
  type StoredPair,
  type StoredSet,
} from "./questions/review/standing.js";
export { taskTitle } from "./questions/tasks.js";
export { applyReviews, type AppliedReviews } from "./questions/review/apply.js";
export { importReviewSheet, writeReviewSheet } from "./questions/review/sheet.js";
export {
  applyReviewSheet,
  drawReviewSheet,
  readReviewProgress,
  type ReviewSheetOptions,
} from "./questions/review/workflow.js";
export { findWithdrawnQuestions, type WithdrawnQuestions } from "./questions/withdrawn.js";
export type { SideCount, TaskCount } from "./questions/summary.js";
export type { Question } from "./records/question.js";
export type {
  Agreement,
  DataRecord,
  Dataset,
  Footage,
  Licence,
  Part,
  RecordsOptions,
  Split,
} from "./records/record.js";
export { detectLoader } from "./registry/detect.js";
export { openDatasets, openLabels } from "./registry/open-several.js";
export { loaderNames, openDataset, registerLoader, registerLoaderModule } from "./registry/registry.js";
export type { SplitUnit } from "./splits/groups.js";
export { splitDatasets, type SideBalance, type SplitOptions, type SplitResult } from "./splits/split-datasets.js";
export { readSplit, writeSplit, type SplitPlan } from "./splits/split-file.js";
export { splitGroups, type Ratios } from "./splits/split-groups.js";
export type { WarningOptions } from "./tables/columns.js";
export { datasetOf } from "./labels/made-dataset.js";
export type { Prediction, Sources, Statement } from "./labels/sources.js";
export type { Identity } from "./labels/same-operation.js";
export { classKey, taskKey } from "./labels/spelling.js";
export { readAnnotators, type AnnotatorLabels } from "./registry/read-annotators.js";
export type { RecordingChoice } from "./records/record.js";
