import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import { invalidArgument, writeAtomically } from "@surgkit/base/internal";
import { pngWithOrigins, readPngOrigins } from "../derived/embedded.js";
import { originsIn, registerLocations, withdrawalsOf } from "../derived/provenance.js";
import { throwFileError } from "../errors.js";
import { encodeImage } from "../image/encode.js";
import { canonical } from "../manifest/finder.js";
import { internalsOf, type FrameRef, type Recording } from "../recording.js";

/** Earlier exports go if their footage has been hidden since. Returns what the user should be told. */
async function removeWithdrawn(folder: string, written: ReadonlySet<string>): Promise<string[]> {
  const earlier = [];
  const paths = (await readdir(folder)).filter((name) => /^\d+\.png$/.test(name)).map((name) => join(folder, name));
  for (const path of paths) if (!written.has(path)) earlier.push({ path, origins: await readPngOrigins(path) });
  const withdrawals = await withdrawalsOf(earlier);
  const withdrawn = earlier.filter((_, i) => withdrawals[i]);
  for (const { path } of withdrawn) await rm(path, { force: true });
  const left = earlier.length - withdrawn.length;
  return [
    ...(withdrawn.length > 0
      ? [`Removed ${withdrawn.length} earlier frames from ${folder}, which have been excluded or masked since.`]
      : []),
    ...(left > 0 ? [`${folder} also holds ${left} earlier frames, which this run did not write.`] : []),
  ];
}

/** Writes frames as PNG files that are named by their indices. Each notes which picture it is, by id. */
export async function exportFrames(
  recording: Recording,
  refs: readonly Pick<FrameRef, "index">[],
  folder: string,
  task: TaskOptions = {},
): Promise<{ frames: (FrameRef & { path: string })[]; notices: string[] }> {
  const opened = internalsOf(recording);
  if ((await Promise.all(opened.sources.map(canonical))).includes(await canonical(folder)))
    throw invalidArgument(`${folder} is also the recording. Choose another folder.`);
  await registerLocations(opened);
  const frames = [];
  for await (const frame of opened.frames(refs, task)) {
    const path = join(folder, `${String(frame.index).padStart(6, "0")}.png`);
    await writeAtomically(path, pngWithOrigins(encodeImage(frame, "png"), originsIn(opened, [frame])));
    frames.push({ index: frame.index, time: frame.time, path });
  }
  const written = new Set(frames.map(({ path }) => path));
  return { frames, notices: await removeWithdrawn(folder, written).catch(throwFileError("write", folder)) };
}
