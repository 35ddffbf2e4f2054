// The files of each pseudonym, in the output folder and among the contact sheets.
import { createHash, randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { copyFile, readFile, rename, rm, stat, utimes } from "node:fs/promises";
import { basename, join } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import {
  fileError,
  hasCode,
  inputFault,
  makePrivateFolder,
  namesIn,
  writeAtomically,
  type PseudonymKey,
} from "@surgkit/base/internal";
import { identifyRecording, whyWithdrawn } from "@surgkit/video";
import type { Places } from "./places.js";
import { noteOf, readSheetNote } from "./records.js";

export const PSEUDONYM_KIND = "case";
export const LOCK = ".surgkit";

const OWN_FILE = /^(case-[0-9a-f]{16})\.(mp4|json)$/;
const SHEET = /^(case-[0-9a-f]{16})\.html$/;
const LEFTOVER = /^\.+case-[0-9a-f]{16}\..*\.tmp$/;
/** Hidden, so that no search for recordings looks in it. */
const SET_ASIDE = ".replaced";

/**
 * A time in 1990 that follows from what a file holds, in the even seconds that FAT keeps. It tells nothing of when or in
 * what order files were made, and programs that compare times still see a change.
 */
const timeFor = (contents: string): number =>
  Date.UTC(1990, 0) / 1000 + 2 * (createHash("sha256").update(contents).digest().readUInt32BE() % 15e6);

const remove = (path: string): Promise<void> =>
  rm(path, { force: true }).catch((error: unknown) => {
    throw fileError(error, "write", path);
  });

/** Some network drives refuse, and the file is sound without it. */
export const hideTime = (path: string, contents: string): Promise<void> =>
  utimes(path, timeFor(contents), timeFor(contents)).catch(() => undefined);

/** Whoever uses it holds the output folder's lock. */
export class CopyFolder {
  constructor(
    private readonly places: Places,
    private readonly key: PseudonymKey,
    private readonly notices: Set<string>,
  ) {}

  filesOf(pseudonym: string): { video: string; labels: string; sheet: string; note: string } {
    const { out, sheets } = this.places;
    const sheet = join(sheets, `${pseudonym}.html`);
    return { video: join(out, `${pseudonym}.mp4`), labels: join(out, `${pseudonym}.json`), sheet, note: noteOf(sheet) };
  }

  #pseudonymOf(name: string, pattern = OWN_FILE): string | undefined {
    const pseudonym = pattern.exec(name)?.[1];
    return pseudonym && this.key.reveal(pseudonym) !== undefined ? pseudonym : undefined;
  }

  /** Those of this key that have a file in the output folder. */
  async pseudonyms(): Promise<Set<string>> {
    return new Set((await namesIn(this.places.out)).flatMap((name) => this.#pseudonymOf(name) ?? []));
  }

  async otherFiles(): Promise<string[]> {
    const names = (await namesIn(this.places.out)).filter((name) => name !== `${LOCK}.lock`);
    return names.flatMap((name) => (this.#pseudonymOf(name) ? [] : join(this.places.out, name))).sort();
  }

  /** What a killed job was writing. */
  async removeLeftovers(): Promise<void> {
    for (const folder of [this.places.out, this.places.sheets])
      for (const name of await namesIn(folder)) if (LEFTOVER.test(name)) await remove(join(folder, name));
  }

  /** Removes every copy and sheet that shows what has been hidden since, whichever run made it. */
  async removeWithdrawn(task: TaskOptions): Promise<void> {
    const isWithdrawn = (video: string): Promise<boolean> =>
      identifyRecording(video, task).then(
        () => false,
        (error: unknown) => hasCode(inputFault(error), "EXCLUDED_FOOTAGE"),
      );
    for (const pseudonym of await this.pseudonyms()) {
      if (await isWithdrawn(this.filesOf(pseudonym).video))
        await this.discard(pseudonym, "some of its footage has been excluded or masked since");
    }
    const aside = join(this.places.sheets, SET_ASIDE);
    for (const name of await namesIn(aside))
      if (name.endsWith(".mp4") && (await isWithdrawn(join(aside, name)))) await remove(join(aside, name));
    for (const name of await namesIn(this.places.sheets)) {
      const pseudonym = this.#pseudonymOf(name, SHEET);
      const note = pseudonym && (await readSheetNote(this.filesOf(pseudonym).note));
      if (!note || !(await whyWithdrawn(note.shown, task).catch(inputFault))) continue;
      await this.removeSheet(pseudonym);
      this.notices.add(`Removed ${this.filesOf(pseudonym).sheet}: it showed what has been excluded or masked since.`);
    }
  }

  /** Removes a copy with its labels and its sheet. */
  async discard(pseudonym: string, reason: string): Promise<void> {
    const { video } = this.filesOf(pseudonym);
    if (existsSync(video)) this.notices.add(`Removed the earlier ${video}: ${reason}.`);
    // The copy goes last, since it is what tells a later run that the others are stale.
    await this.setLabels(pseudonym, undefined);
    await this.removeSheet(pseudonym);
    await remove(video);
  }

  /** For a copy that may not leave as it is, and cannot be made again from what is at hand. */
  async setAside(pseudonym: string, reason: string): Promise<void> {
    const { video, labels } = this.filesOf(pseudonym);
    await this.removeSheet(pseudonym);
    for (const path of [labels, video]) if (existsSync(path)) await this.#moveOut(path, reason);
  }

  /** Labels that a person has changed in the output folder are moved, and not lost. */
  async setLabels(pseudonym: string, text: string | undefined): Promise<void> {
    const { labels } = this.filesOf(pseudonym);
    const before = await readFile(labels, "utf8").catch(() => undefined);
    if (before === text) return;
    if (before !== undefined && (await stat(labels)).mtimeMs !== 1000 * timeFor(before))
      await this.#moveOut(labels, "it is out of date, and may have been edited");
    if (text === undefined) return remove(labels);
    await writeAtomically(labels, text);
    await hideTime(labels, text);
  }

  async removeSheet(pseudonym: string): Promise<void> {
    const { sheet, note } = this.filesOf(pseudonym);
    for (const path of [sheet, note]) await remove(path);
  }

  async #moveOut(path: string, reason: string): Promise<void> {
    const folder = join(this.places.sheets, SET_ASIDE);
    const target = join(folder, `${randomUUID().slice(0, 8)}-${basename(path)}`);
    await makePrivateFolder(folder);
    // They may be on two drives.
    await rename(path, target)
      .catch(() => copyFile(path, target))
      .catch((error: unknown) => {
        throw fileError(error, "write", target);
      });
    await remove(path);
    this.notices.add(`Moved the earlier ${path} to ${target}: ${reason}.`);
  }
}
