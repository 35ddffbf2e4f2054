// The image encoders. Unlike the rest of this package, they need `@surgkit/core`.
export { isVideoModel } from "./find.js";
export { loadImageEncoder, type ImageEncoderOptions } from "./load.js";
