// Shared with Surgkit's own packages, which version together. Nothing here is promised to other programs.
export { cadenceOf, follows, type Cadence } from "./cadence.js";
export { CopyClock, type Stretch } from "./cut/copy-clock.js";
export { furtherMasksOn, sizeOfCopy, writeCopy } from "./cut/write-copy.js";
export { keyframeOf } from "./file/frame-table.js";
export { readHeader } from "./file/header.js";
export { parseName as parseFrameName } from "./folder/frame-folder.js";
export { readImage } from "./folder/read-image.js";
export { findSubject } from "./manifest/finder.js";
export {
  emptyManifest,
  hasSpans,
  parseManifest,
  readManifest,
  readManifestText,
  type Manifest,
} from "./manifest/manifest.js";
export { writeDerivedManifest } from "./manifest/derived.js";
export { writeManifestLink } from "./manifest/link.js";
export { identifyImages } from "./identity/images.js";
export { withdrawnSinceOpening } from "./derived/guard.js";
export { originsIn, picturesIn, registerLocations, withdrawalsOf } from "./derived/provenance.js";
export * as storeIndex from "./derived/store-index.js";
export { ID } from "./identity/picture-digest.js";
export { openVideoFile } from "./file/video-file.js";
export { crop, IMAGE_EXTENSION, type Rectangle, type Size } from "./image/image.js";
export { countBelow, overlap, spread, subtract, united } from "./ranges.js";
export { checkSeconds, positionsIn, tryParseTime } from "./time.js";
export { checkStart, glanceAt, NothingAllowed } from "./open.js";
export { measurePieces } from "./pieces.js";
export { internalsOf, overSpan } from "./recording.js";
export { footageAt, purgeAllWithdrawn } from "./registry/purge.js";
export * from "./windows.js";
export { TABLE_HEADER_BYTES } from "./derived/table.js";
export { cachedForFiles, readCached, writeCached } from "./file/index-cache.js";
export { digestWindows, WINDOW_DIGEST_BYTES } from "./identity/fingerprint.js";
export { planSteps, type Steps } from "./steps.js";
export { footageIdsOf, OpeningStamps } from "./registry/stamp.js";
export { hiddenSpansOf } from "./hidden-spans.js";
export { endsAsReel, isReel } from "./derived/embedded.js";
export { timesOfSamePicture } from "./derived/same-picture.js";
export { hasX264, lacksH264 } from "./cut/stream.js";
export { playsInBrowsers } from "./file/player-clock.js";
