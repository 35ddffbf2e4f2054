import { dirname, relative, resolve, sep } from "node:path";

/** `target` as the manifest `file` stores it: relative, so that both can move together, and with forward slashes. */
export const storedPath = (file: string, target: string): string =>
  relative(dirname(resolve(file)), resolve(target)).replaceAll(sep, "/");

/** The absolute path of what the manifest `file` names. */
export const resolveStored = (file: string, stored: string): string => resolve(dirname(file), stored);

/** An order that no locale changes, for output that must have the same bytes everywhere. */
export const byCodeUnit = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);
