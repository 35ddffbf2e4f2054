// Writing the manifests of confirmed operations, without losing what a user has hidden in earlier ones.
import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { badData, readJson, storedPath, writeJson } from "@surgkit/base/internal";
import { openRecording } from "@surgkit/video";
import { emptyManifest, hasSpans, NothingAllowed, type Manifest } from "@surgkit/video/internal";
import { list } from "../../loaders/layout.js";
import { isVideo, MANIFEST_ENDING, readManifest, withoutExtension } from "../archive.js";
import type { ImportedOperation } from "./imported-operation.js";

type ConfirmedOperation = ImportedOperation & { manifest: string };

const hides = (manifest: Manifest): boolean =>
  hasSpans(manifest) || manifest.masks.length > 0 || manifest.crop !== undefined;

/** Beside its first file, where it applies to that file however it is opened. */
export const manifestPath = ({ name, files }: ImportedOperation, out: string | undefined): string =>
  join(out ?? dirname(files[0]!.path), name + MANIFEST_ENDING);

/** A manifest speaks for the video that it is named after, and stops that video from opening unless it lists it. */
async function checkNames(operations: readonly ConfirmedOperation[]): Promise<void> {
  const fold = (path: string): string => path.normalize().toLowerCase();
  const named = new Map(operations.map((operation) => [fold(withoutExtension(operation.manifest)), operation]));
  for (const folder of new Set(operations.map(({ manifest }) => dirname(manifest)))) {
    for (const { path } of (await list(folder)).filter(({ name }) => isVideo(name))) {
      const operation = named.get(fold(path)) ?? named.get(fold(withoutExtension(path)));
      if (!operation || operation.files.some((file) => file.path === path)) continue;
      throw badData(
        { file: path },
        `The operation ${operation.name} has this file's name, but not this file.`,
        "Rename the operation.",
      );
    }
  }
}

/** The operation's manifest, with all else that an earlier one says. */
async function contentOf({ name, manifest, files }: ConfirmedOperation): Promise<object> {
  const listed = files.map(({ path, gap }) => ({ path: storedPath(manifest, path), ...(gap > 0 && { gap }) }));
  if (!existsSync(manifest)) return { ...emptyManifest(), files: listed };
  const earlier = await readManifest(manifest);
  const stays = earlier.files
    ? earlier.files.every(({ path, gap }, i) => path === files[i]?.path && gap === files[i].gap)
    : [basename(files[0]!.path), withoutExtension(basename(files[0]!.path))].some(
        (own) => own.toLowerCase() === name.toLowerCase(),
      );
  const keepsAll = earlier.files?.every(({ path }) => files.some((file) => file.path === path)) ?? true;
  if ((hasSpans(earlier) && !stays) || (hides(earlier) && !keepsAll)) {
    const problem =
      "It hides footage, and the plan changes its files or gaps, which would bring that footage into view.";
    throw badData(
      { file: manifest },
      problem,
      "Move it aside, confirm again, and then hide the same footage in the new one.",
    );
  }
  return { ...((await readJson(manifest)) as object), files: listed };
}

/** Checks everything before it changes anything. `earlier` are the manifests of the last import. */
export async function writeManifests(
  operations: readonly ConfirmedOperation[],
  earlier: readonly string[],
): Promise<string[]> {
  await checkNames(operations);
  const contents: object[] = [];
  for (const operation of operations) contents.push(await contentOf(operation));
  const current = new Set(operations.map(({ manifest }) => manifest));
  const stale = earlier.filter((path) => !current.has(path) && existsSync(path));
  for (const file of stale) {
    if (!hides(await readManifest(file))) continue;
    const remedy = "Rename it as the operation was renamed, or move it aside and hide the same footage in the new one.";
    throw badData({ file }, "It hides footage, and its operation is no longer in the plan.", remedy);
  }
  for (const file of stale) await rm(file);
  for (const [i, { manifest }] of operations.entries()) await writeJson(manifest, contents[i]);
  return stale;
}

/**
 * Opens each manifest, after which what it hides, now or later, applies to its files wherever it lies. Returns a warning
 * for each that does not open.
 */
export async function rememberManifests(
  manifests: readonly string[],
  { signal, onProgress }: TaskOptions,
): Promise<string[]> {
  const warnings: string[] = [];
  for (const [done, manifest] of manifests.entries()) {
    onProgress?.({ stage: "Checking", done, total: manifests.length, unit: "operations" });
    await openRecording(manifest, { signal }).catch((error: unknown) => {
      signal?.throwIfAborted();
      if (!(error instanceof SurgkitError)) throw error;
      if (!(error instanceof NothingAllowed)) warnings.push(`${manifest} does not open. ${error.message}`);
    });
  }
  return warnings;
}
