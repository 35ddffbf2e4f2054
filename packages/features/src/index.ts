export { embed, type Embeddings, type EmbedOptions } from "./embed.js";
export { DEFAULT_ENCODER, resizingFirst, type Encoder, type Features } from "./encoder.js";
export type { Entry, WriteOptions } from "./entry.js";
export { Extraction, type Slot } from "./extraction.js";
export { indexRecording, type IndexedRecording, type IndexOptions } from "./index-recording.js";
export { purge } from "./purge.js";
export { Store, type StoreOptions } from "./store.js";
export type { Track } from "./track.js";
