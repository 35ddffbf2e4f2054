import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";

/** `target` as the manifest `file` stores it: relative, so that both can move together, and with forward slashes. */
export const storedPath = (file: string, target: string): string =>
  relative(dirname(resolve(file)), resolve(target)).replaceAll(sep, "/");

/** The absolute path of what the manifest `file` names. */
export const resolveStored = (file: string, stored: string): string => resolve(dirname(file), stored);

/** With links resolved, as far as the path exists. */
function real(path: string): string {
  return existsSync(path) || dirname(path) === path ? realpathSync(path) : join(real(dirname(path)), basename(path));
}

export const isInside = (path: string, folder: string): boolean =>
  `${real(resolve(path))}${sep}`.startsWith(real(resolve(folder)) + sep);
