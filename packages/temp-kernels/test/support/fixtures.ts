import type { NdArray, TempOptions } from "../../src/index.js";
import stored from "../fixtures/temp.json" with { type: "json" };

type Arrays<Name extends string> = Record<Name, NdArray>;
export type InputName = "visual" | "text" | "grid" | "frame";
type OutputName = "patchScores" | "frameScores" | "probabilities" | "memory";

/** One case of make_fixtures.py. */
export interface Fixture {
  name: string;
  options: TempOptions;
  selected: number[];
  ranks: number[];
  inputs: Arrays<InputName>;
  outputs: Arrays<OutputName>;
  upstream: Arrays<OutputName>;
  gradients: {
    similarity: Arrays<"visual" | "text">;
    topK: Arrays<"frameScores">;
    pyramid: Arrays<"visual" | "patchScores" | "frameScores" | "gates" | "grid" | "frame">;
    /** From the upstream gradients of `memory` and `frameScores`. */
    temp: Arrays<InputName>;
  };
}

function decode(key: string, value: unknown): unknown {
  return key === "data" ? new Float32Array(Uint8Array.from(Buffer.from(value as string, "base64")).buffer) : value;
}

export const fixtures = JSON.parse(JSON.stringify(stored.cases), decode) as Fixture[];
