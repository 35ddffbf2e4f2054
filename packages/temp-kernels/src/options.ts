import { checkChoice, checkInteger, invalidArgument, randomUniform } from "@surgkit/base/internal";

/** Gumbel noise (equation 10), for training. Equal `seed`, `step` and `sample` give equal draws on every device. */
export interface Noise {
  /** The paper uses 0.2. */
  temperature: number;
  seed: number;
  step?: number;
  sample?: number;
  /**
   * `standardized`, the default, ranks z(score) / temperature + g. `paper` ranks (score + g) / temperature, in which
   * the noise drowns cosine scores and the temperature changes no rank.
   */
  form?: "standardized" | "paper";
}

export interface SelectOptions {
  /** How many frames to select. All are selected when there are fewer. */
  topK: number;
  /**
   * `top`, the default, takes the highest scores, and `spread` the highest in each of k equal spans. `uniform` takes
   * the middle of each span, and `random` any k frames. Ties go to the earlier frame.
   */
  select?: "top" | "spread" | "uniform" | "random";
  /** For `random`. The default is the noise's seed, or 0. The draw also follows the noise's `step` and `sample`. */
  seed?: number;
  noise?: Noise;
}

export interface PyramidOptions {
  /**
   * `rescaled`, the default, gives the weights of equations 12 and 16 a mean of 1. With `paper` they sum to 1, which
   * shrinks the tokens until a pretrained language model cannot read them.
   */
  weighting?: "rescaled" | "paper";
}

export interface TempOptions extends SelectOptions, PyramidOptions {
  /** Multiplies each selected frame by 1 + s - stopGradient(s), so that its probability s learns. No value changes. */
  straightThrough?: boolean;
}

/** The options as the addon reads them. */
export interface Settings {
  choice: "top" | "spread" | "given";
  topK: number;
  frames: readonly number[];
  noise: "none" | "standardized" | "paper";
  temperature: number;
  gumbel: readonly number[];
  straightThrough: boolean;
  rescale: boolean;
}

export const DEFAULT_SETTINGS: Settings = {
  choice: "given",
  topK: 0,
  frames: [],
  noise: "none",
  temperature: 1,
  gumbel: [],
  straightThrough: false,
  rescale: true,
};

/** Below this, gradients through the probabilities can overflow float32. */
const LEAST_TEMPERATURE = 1e-6;

/** For callers without a type checker, who would otherwise get a TypeError from somewhere inside. */
export function checkObject(name: string, value: unknown, example: string): void {
  if (typeof value !== "object" || value === null) throw invalidArgument(`${name} must be an object: ${example}.`);
}

export function noiseSettings(noise: Noise | undefined, frames: number): Settings {
  if (noise === undefined) return DEFAULT_SETTINGS;
  checkObject("noise", noise, "{ temperature, seed }");
  const { temperature, seed, step, sample, form = "standardized" } = noise;
  checkChoice("noise.form", form, ["standardized", "paper"]);
  if (!Number.isFinite(temperature) || temperature < LEAST_TEMPERATURE) {
    throw invalidArgument(`noise.temperature must be finite and at least ${LEAST_TEMPERATURE}, not ${temperature}.`);
  }
  const uniform = randomUniform({ seed, purpose: "temp noise", step, sample }, frames);
  return { ...DEFAULT_SETTINGS, noise: form, temperature, gumbel: Array.from(uniform, (u) => -Math.log(-Math.log(u))) };
}

function randomFrames({ seed, noise }: SelectOptions, frames: number, count: number): number[] {
  const key = { seed: seed ?? noise?.seed ?? 0, purpose: "temp selection", step: noise?.step, sample: noise?.sample };
  const draws = randomUniform(key, frames);
  return [...draws.keys()].sort((a, b) => draws[a]! - draws[b]!).slice(0, count);
}

export function selectSettings(options: SelectOptions, frames: number): Settings {
  checkObject("The options", options, "{ topK: 10 }");
  const { select = "top" } = options;
  checkInteger("topK", options.topK, 1);
  checkChoice("select", select, ["top", "spread", "uniform", "random"]);
  const topK = Math.min(options.topK, frames);
  const settings = { ...noiseSettings(options.noise, frames), topK };
  if (select === "top" || select === "spread") return { ...settings, choice: select };
  if (select === "random") return { ...settings, frames: randomFrames(options, frames, topK) };
  const middles = Array.from({ length: topK }, (_, span) => Math.floor(((2 * span + 1) * frames) / (2 * topK)));
  return { ...settings, frames: middles };
}

function rescales({ weighting = "rescaled" }: PyramidOptions): boolean {
  checkChoice("weighting", weighting, ["rescaled", "paper"]);
  return weighting === "rescaled";
}

export function checkFrames(name: string, chosen: readonly number[], frames: number): void {
  if (!Array.isArray(chosen satisfies unknown) || chosen.length === 0) {
    throw invalidArgument(`${name} must be an array of at least one frame number.`);
  }
  for (const frame of chosen) checkInteger(`Each frame of ${name}`, frame, 0, frames - 1);
  if (new Set(chosen).size < chosen.length) throw invalidArgument(`${name} repeats a frame: ${chosen.join(", ")}.`);
}

export function pyramidSettings(selected: readonly number[], options: PyramidOptions, frames: number): Settings {
  checkObject("The options", options, "{ weighting }");
  checkFrames("selected", selected, frames);
  return { ...DEFAULT_SETTINGS, topK: selected.length, frames: selected, rescale: rescales(options) };
}

export function tempSettings(options: TempOptions, frames: number): Settings {
  const settings = selectSettings(options, frames);
  return { ...settings, rescale: rescales(options), straightThrough: options.straightThrough === true };
}
