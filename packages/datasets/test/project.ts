// A small hospital, with clips and questions that version 1 built from it. Its frames show their numbers, from 0 and 100.
import { cp, readdir, readFile, utimes } from "node:fs/promises";
import { join } from "node:path";
import { buildClips, buildQuestionSet, openDataset, readSplit } from "@surgkit/datasets";
import { writeManifest } from "../../video/test/numbered.js";

export async function projectIn(folder) {
  const at = (...names) => join(folder, "project", ...names);
  await cp(join(import.meta.dirname, "fixtures/project-v1"), at(), { recursive: true });
  // As they were when the samples were built.
  for (const name of await readdir(at("raw"))) await utimes(at("raw", name), 1.7e9, 1.7e9);
  const build = async (builder, out, options) =>
    builder([await openDataset("table", at("mapping.json"))], {
      ...{ out: at(out), split: await readSplit(at("split.json")) },
      ...options,
    });
  return {
    at,
    clips: (out, options = {}) => build(buildClips, out, { shortSide: 32, jobs: 1, ...options }),
    questions: (out, options = {}) => build(buildQuestionSet, out, { templates: ["phase"], pixels: false, ...options }),
    /** As a person would, in an editor. */
    hide: (fields) => writeManifest(at("ops/case1.surgkit.json"), { files: ["../raw/rec_a.mp4"], ...fields }),
  };
}

/** The names and contents of all that a folder holds. */
export async function textIn(folder) {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile()).map(({ parentPath, name }) => join(parentPath, name));
  const texts = files.sort().map(async (file) => `${file.slice(folder.length)}\n${await readFile(file, "latin1")}`);
  return (await Promise.all(texts)).join("\n");
}
