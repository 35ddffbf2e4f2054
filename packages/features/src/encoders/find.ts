// What an encoder's name stands for.
import { existsSync } from "node:fs";
import { stat } from "node:fs/promises";
import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { some } from "@surgkit/base/internal";
import { badCheckpoint } from "@surgkit/core/internal";
import { ModelFiles } from "@surgkit/core/weights";
import { z } from "zod";
import type { ImageCheckpoint } from "./network.js";
import { isVideoStateDict, openStateDict, readStateDict } from "./state-dict.js";
import { openTransformers } from "./transformers.js";

const STATE_DICT = /\.(pth|pt|bin|ckpt|safetensors)$/i;

/** A model in transformers' layout, or the path of a bare state dict. */
type Found = { files: ModelFiles; type: string } | { path: string };

async function find(name: string, task: TaskOptions): Promise<Found> {
  const status = await stat(name).catch(() => undefined);
  if (status?.isFile()) return { path: name };
  if (!status && STATE_DICT.test(name)) {
    const [, repo, file] = /^(\w[\w.-]*\/\w[\w.@-]*)\/([^/]+)$/.exec(name) ?? [];
    // A mistyped path must not be sent to the Hub.
    if (repo && !existsSync(repo.split("/")[0]!))
      return { path: await (await ModelFiles.open(repo, task)).path(file!) };
    throw new SurgkitError("FILE_NOT_FOUND", `Cannot read ${name}: there is no such file. Check the path.`);
  }
  const files = await ModelFiles.open(name, task);
  const config = z.object({ model_type: z.string().optional(), architecture: z.string().optional() });
  const { model_type: type, architecture } = files.has("config.json")
    ? await files.readJson("config.json", config)
    : {};
  if (type) return { files, type };
  // Its config holds the pixels' scale and the pooling, which must not be guessed at instead.
  if (architecture) {
    const remedy = "Give its weights' file, with its settings in a file NAME.encoder.json beside that.";
    throw badCheckpoint(name, "is in timm's own layout", remedy);
  }
  const [only, another] = files.names.filter((file) => STATE_DICT.test(file));
  if (only && !another) return { path: await files.path(only) };
  if (!only) throw badCheckpoint(name, "has neither a config.json of transformers nor a .pth file", "Check the name.");
  const listed = some(files.names.filter((file) => STATE_DICT.test(file)));
  throw badCheckpoint(name, `holds several models: ${listed}`, `Name one, as in ${name}/${only}.`);
}

/** Whether this folder, name on the Hub or `.pth` file is a VideoMAE, which `@surgkit/videomae` loads. */
export async function isVideoModel(name: string, task: TaskOptions = {}): Promise<boolean> {
  const found = await find(name, task);
  return "path" in found ? isVideoStateDict(await readStateDict(found.path)) : found.type.endsWith("videomae");
}

export async function openImageCheckpoint(name: string, task: TaskOptions): Promise<ImageCheckpoint> {
  const found = await find(name, task);
  return "path" in found ? openStateDict(found.path, name) : openTransformers(found.files);
}
