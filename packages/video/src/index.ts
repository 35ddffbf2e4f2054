export { cutClips, type Cut, type CutOptions, type CutResult } from "./cut/cut-clips.js";
export { encodeImage } from "./image/encode.js";
export type { RgbImage } from "./image/image.js";
export { resize, type ResizeOptions } from "./image/resize.js";
export { openRecording, type OpenOptions } from "./open.js";
export type { Frame, FrameRef, Recording } from "./recording.js";
export { parseTime, type Span } from "./time.js";
export { writeVideo, type WriteVideoOptions } from "./write-video.js";
