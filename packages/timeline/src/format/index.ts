export { readLabelStudio, type LabelStudioTask } from "./forms/read-label-studio.js";
export type { LabelStudioOptions } from "./forms/write-label-studio.js";
export { confirmTimeline, labelsOf, type Labels, type TaskClasses } from "./labels.js";
export { findTimelines, readTimelines, type ReadTimelinesOptions } from "./read.js";
export { listSegments, predictedIn, segmentsOf, type ListedSegment } from "./segments.js";
export type { ClassValidation, Segment, SegmentSource, Smoothing } from "./timeline.js";
export { STAMP, type Timeline, type TimelineStep, type TrueSpan, type Validation } from "./timeline.js";
export { truthIn } from "./truth.js";
export { fileNameOf, writeTimeline, type TimelineForm, type WriteTimelineOptions } from "./write.js";
