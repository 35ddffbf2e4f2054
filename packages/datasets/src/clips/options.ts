import { availableParallelism } from "node:os";
import { resolve } from "node:path";
import type { Shard, TaskOptions } from "@surgkit/base";
import { checkInteger, invalidArgument } from "@surgkit/base/internal";
import { OWN_DATA } from "../hospital/archive.js";
import type { PseudonymOptions } from "../records/pseudonyms.js";
import type { Licence, Split } from "../records/record.js";
import { DropCounter } from "./drop-counter.js";
import type { ClipStrategy } from "./plan.js";

/** What both clip builders accept. */
export interface ClipBuildOptions extends TaskOptions, PseudonymOptions {
  /** A new or empty folder, or one that holds this same build, which then resumes. */
  out: string;
  /** In place of a split that the build makes from `seed`. */
  split?: Split;
  /** The default is 0. */
  seed?: number;
  /** Videos, recordings' manifests, or folders of them, that are cut for pretraining alone. */
  unlabelled?: readonly string[];
  /** Leaves out the sources whose licences do not let clips be passed on. */
  share?: boolean;
  /** As `share`, and states that your own recordings may be passed on, so that they stay in. */
  shareOwn?: boolean;
  /** Keeps frames that are all black or all white. */
  keepBlank?: boolean;
  /** Counts what cannot be read and goes on, instead of stopping. */
  skipUnreadable?: boolean;
  /** Has the audit compare the clips' pixels too, which finds re-encoded copies but decodes the clips again. */
  auditPixels?: boolean;
  /** Replaces a build that `out` holds from other settings or inputs. Clips that are still right are kept. */
  rebuild?: boolean;
  /** How many ffmpeg processes run at once. The default is one for each core, up to 16. */
  jobs?: number;
  /** Shares the work with other processes that make the same call at about the same time. Each returns the whole result. */
  shard?: Shard;
}

/** The options with their defaults, and what a build gathers as it goes. */
export interface BuildContext extends ClipBuildOptions {
  strategy: ClipStrategy;
  seed: number;
  jobs: number;
  shortSide: number;
  drops: DropCounter;
  warnings: Set<string>;
  /** The paths of labelled recordings that are not there. */
  missing: string[];
}

/** A source's terms, with what the owner of their own recordings has allowed for this build. */
export const licenceIn = ({ shareOwn }: ClipBuildOptions, licence: Licence): Licence =>
  shareOwn && licence === OWN_DATA
    ? {
        ...licence,
        terms: "Its owner has allowed these clips to be passed on. Ask them for the terms.",
        redistributable: true,
      }
    : licence;

export function contextFor(options: ClipBuildOptions, strategy: ClipStrategy, shortSide = 320): BuildContext {
  const { out, seed = 0, jobs = Math.min(availableParallelism(), 16) } = options;
  if (!out) throw invalidArgument("Name a folder to build in.");
  checkInteger("The seed", seed, 0);
  checkInteger("The number of jobs", jobs, 1, 256);
  checkInteger("The short side", shortSide, 16, 4320);
  if (shortSide % 2 !== 0) throw invalidArgument(`The short side must be even, not ${shortSide}.`);
  const [drops, warnings] = [new DropCounter(), new Set<string>()];
  return { ...options, strategy, out: resolve(out), seed, jobs, shortSide, drops, warnings, missing: [] };
}
