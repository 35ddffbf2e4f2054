// Shared with Surgkit's own packages, which version together. Nothing here is promised to other programs.
export { cadenceOf, follows, type Cadence } from "./cadence.js";
export { readHeader } from "./file/header.js";
export { parseName as parseFrameName } from "./folder/frame-folder.js";
export { IMAGE_EXTENSION } from "./folder/read-image.js";
export { findSubject } from "./manifest/catalogue.js";
export { FORMAT, parseManifest, readManifestText, VERSION, type Manifest } from "./manifest/manifest.js";
export { fingerprintOf } from "./cut/fingerprint.js";
export { openVideoFile } from "./file/video-file.js";
export { readImage } from "./folder/read-image.js";
export { crop, type Rectangle, type Size } from "./image/image.js";
export { countBelow } from "./ranges.js";
export { NothingAllowed } from "./open.js";
export { timelineOf } from "./recording.js";
export { overSpan } from "./recording.js";
