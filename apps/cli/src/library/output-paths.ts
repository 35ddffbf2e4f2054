import { access, constants, mkdir, stat } from "node:fs/promises";
import { dirname } from "node:path";
import { fileError, invalidArgument } from "@surgkit/base/internal";

/** A report that cannot be written should fail before the minutes of work, and must never replace a recording. */
export async function checkReportPath(path: string): Promise<void> {
  if (!/\.html?$/i.test(path) || (await stat(path).catch(() => undefined))?.isDirectory()) {
    throw invalidArgument(`--report needs the name of an .html file, not ${path}.`);
  }
  await checkWritable(path);
}

export async function checkWritable(path: string): Promise<void> {
  try {
    await mkdir(dirname(path), { recursive: true });
    await access(dirname(path), constants.W_OK);
  } catch (error) {
    throw fileError(error, "write", path);
  }
}
