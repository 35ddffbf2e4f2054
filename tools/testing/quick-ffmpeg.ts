// The tests start ffmpeg thousands of times, and a distribution's build spends most of a short run searching its two
// hundred libraries for symbols. Preloading those that answer most often puts them first in that search, which saves
// a third of the time. The programs and their libraries stay the same.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { findProgram } from "@surgkit/base/internal";

/** Most used first. Empty unless glibc's loader is there to report them. */
function librariesOf(program: string): string[] {
  const env = { ...process.env, LD_DEBUG: "bindings" };
  const { stderr } = spawnSync(program, ["-version"], { env, encoding: "utf8", maxBuffer: 1e9 });
  const uses = new Map<string, number>();
  for (const [library] of stderr.matchAll(/(?<= to )\/[\w/.+-]*\/lib[\w.+-]*\.so[\d.]*(?= \[)/g))
    uses.set(library, (uses.get(library) ?? 0) + 1);
  return [...uses].sort(([, a], [, b]) => b - a).map(([library]) => library);
}

/** Vitest's global set-up. It puts wrappers first on PATH, and returns what removes them. */
export default function setup(): () => void {
  const folder = mkdtempSync(join(tmpdir(), "surgkit-ffmpeg-"));
  for (const name of ["ffmpeg", "ffprobe"]) {
    const program = findProgram(name);
    const libraries = program ? librariesOf(program).join(":") : "";
    if (!program || !libraries) continue;
    const script = `#!/bin/sh\nLD_PRELOAD="$LD_PRELOAD:${libraries}" exec '${program}' "$@"\n`;
    writeFileSync(join(folder, name), script, { mode: 0o755 });
  }
  process.env.PATH = `${folder}${delimiter}${process.env.PATH ?? ""}`;
  return () => rmSync(folder, { recursive: true });
}
