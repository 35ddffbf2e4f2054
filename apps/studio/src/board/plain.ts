// The library speaks to someone at a terminal. A job's messages are read by someone who has none.
import { withoutPaths } from "../without-paths.js";
import type { Job } from "./schemas.js";

const ASK = "Ask whoever installed Surgkit";
const UNFINISHED = `Surgkit is not fully set up on this computer. ${ASK} to finish its set-up, and then try again.`;

const BY_CODE: Partial<Record<string, string>> = {
  SETUP_REQUIRED: UNFINISHED,
  SETUP_FAILED: UNFINISHED,
  DOWNLOAD_FAILED:
    "A model has to be downloaded once, and that failed. Check that this computer can reach the internet, and try again. " +
    "If it never can, ask whoever installed Surgkit to copy the model onto it.",
  BAD_CHECKPOINT: `A model's files are missing or damaged. ${ASK} to check them.`,
  DEVICE_UNAVAILABLE: `The graphics card cannot be used. ${ASK} to check it, or to start the studio without it.`,
  OUT_OF_MEMORY: "The computer ran out of memory. Close other programs, and try again.",
  ENGINE_FAILED: `The computation failed. Try again. If it fails again, ask whoever installed Surgkit.`,
};

/** A flag, a variable or a command. */
const TECHNICAL = /(^|[\s("])--[a-z]|\b(SURGKIT|HF)_[A-Z]|"surgkit [a-z]/;

/** Without the machine's paths, and the sentences that only a terminal could act on. The first always stays. */
export function plainText(text: string): string {
  const [first, ...rest] = withoutPaths(text).split(/(?<=\.) (?=[A-Z"])/);
  return [first, ...rest.filter((sentence) => !TECHNICAL.test(sentence))].join(" ");
}

export function plainFailure(error: Job["error"]): Pick<Job, "error" | "cause"> {
  if (!error) return {};
  const shortened = plainText(error.message);
  const message = BY_CODE[error.code] ?? (shortened === error.message ? undefined : `${shortened} ${ASK} for help.`);
  return message === undefined ? { error } : { error: { ...error, message }, cause: error.message };
}
