export type { Labels, TaskClasses } from "./labels.js";
export type { ClassValidation, Segment, SegmentSource, Smoothing } from "./timeline.js";
export { STAMP, type Timeline, type TimelineStep, type TrueSpan, type Validation } from "./timeline.js";
