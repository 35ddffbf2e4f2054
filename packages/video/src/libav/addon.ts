// The addon in native/video. It is compiled against this machine's libav, and loaded only when a video file is opened.
import { existsSync, readdirSync, realpathSync } from "node:fs";
import { rm } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { addonPath, BUILD_PROGRAMS, ensureAddon, findProgram, hasCode, loadAddon } from "@surgkit/base/internal";
import { messageOf, MissingPrograms, requirePrograms, type AddonSpec } from "@surgkit/base/internal";
import type { Libav } from "./protocol.js";

const HEADERS = ["libavformat/avformat.h", "libswscale/swscale.h"];

/** Debian keeps the headers in a folder for the architecture, and Fedora in one named `ffmpeg`. */
function headersUnder(prefix: string): string | undefined {
  const include = join(prefix, "include");
  const folders = existsSync(include) ? readdirSync(include).filter((name) => /-linux-|^ffmpeg$/.test(name)) : [];
  return ["", ...folders]
    .map((name) => join(include, name))
    .find((folder) => HEADERS.every((header) => existsSync(join(folder, header))));
}

/** The libraries of the ffmpeg on PATH come first, so that reading and encoding agree. */
function locate(named: string | undefined): Record<string, string> {
  const ffmpeg = findProgram("ffmpeg");
  const usual = [...(ffmpeg ? [dirname(dirname(realpathSync(ffmpeg)))] : []), "/opt/homebrew", "/usr/local", "/usr"];
  for (const prefix of named ? [named] : usual) {
    const include = headersUnder(prefix);
    if (include) return { LIBAV_PREFIX: prefix, LIBAV_INCLUDE: include };
  }
  if (!named) throw new MissingPrograms([...BUILD_PROGRAMS.filter((name) => !findProgram(name)), "libav's headers"]);
  const remedy = "Name the folder that holds FFmpeg's include and lib, or unset it.";
  throw new SurgkitError("SETUP_REQUIRED", `LIBAV is ${named}, which lacks ${HEADERS.join(" or ")}. ${remedy}`);
}

export function addonSpec(): AddonSpec {
  const { LIBAV, SURGKIT_SANITIZERS } = process.env;
  const named = LIBAV ? resolve(LIBAV) : undefined;
  return {
    name: "video",
    packageRoot: fileURLToPath(new URL("../..", import.meta.url)),
    variant: "libav",
    defines: { ...(named && { LIBAV_PREFIX: named }), ...(SURGKIT_SANITIZERS && { SURGKIT_SANITIZERS }) },
    locate: () => locate(named),
  };
}

let loaded: Libav | undefined;

/** Throws if it is not compiled, or no longer loads. */
export const requireLibav = (): Libav => (loaded ??= loadAddon(addonSpec()) as Libav);

/** Compiles the addon first if need be, since a program that reads video has never had to set anything up. */
export async function loadLibav(task: TaskOptions): Promise<Libav> {
  try {
    return requireLibav();
  } catch (error) {
    if (!hasCode(error, "SETUP_REQUIRED")) throw error;
    try {
      const spec = addonSpec();
      // It may be there and not load, as after an upgrade of FFmpeg. It goes only if another can be made.
      spec.locate!();
      requirePrograms(BUILD_PROGRAMS);
      if (error.cause) await rm(addonPath(spec), { force: true });
      await ensureAddon(spec, task);
      return requireLibav();
    } catch (cause) {
      task.signal?.throwIfAborted();
      if (hasCode(cause, "SETUP_REQUIRED")) throw cause;
      // With any other code, callers would take this for a fault of the one file.
      throw new SurgkitError("SETUP_REQUIRED", `The video reader is not set up. ${messageOf(cause)}`, { cause });
    }
  }
}
