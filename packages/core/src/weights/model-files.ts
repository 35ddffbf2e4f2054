import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { fileError, hasCode } from "@surgkit/base/internal";
import type { ZodType } from "zod";
import { HubModel } from "./hub.js";
import { badCheckpoint, readJson, readLimited } from "./json.js";

/** The files of one model, in a folder or on the Hub. A file on the Hub is downloaded when it is first asked for. */
export class ModelFiles {
  private constructor(
    /** The folder or Hub name, as it was given. */
    readonly source: string,
    private readonly locators: Map<string, () => Promise<string>>,
    /** Why the Hub could not be asked, when these are only the files that were cached. */
    private readonly unreachable?: SurgkitError,
  ) {}

  /** `source` is a folder or, when there is none by that name, `owner/name` or `owner/name@revision` on the Hub. */
  static async open(source: string, task: TaskOptions = {}): Promise<ModelFiles> {
    if (existsSync(source)) return ModelFiles.#inFolder(source, source);
    const hub = HubModel.parse(source);
    if (!hub) {
      const message = `There is no folder ${JSON.stringify(source)}. Give a model's folder, or its name on the Hub as owner/name.`;
      throw new SurgkitError("FILE_NOT_FOUND", message);
    }
    try {
      const listing = await hub.list(task.signal);
      return new ModelFiles(
        source,
        new Map(listing.files.map((file) => [file.name, () => hub.fetch(listing, file, task)])),
      );
    } catch (error) {
      if (!hasCode(error, "DOWNLOAD_FAILED")) throw error;
      const snapshot = await hub.cachedSnapshot();
      if (snapshot === undefined) throw error;
      return ModelFiles.#inFolder(source, snapshot, error);
    }
  }

  static async #inFolder(source: string, folder: string, unreachable?: SurgkitError): Promise<ModelFiles> {
    const names = await readdir(folder).catch((error: unknown) => {
      throw fileError(error, "read", folder);
    });
    return new ModelFiles(
      source,
      new Map(names.map((name) => [name, () => Promise.resolve(join(folder, name))])),
      unreachable,
    );
  }

  get names(): string[] {
    return [...this.locators.keys()];
  }

  has(name: string): boolean {
    return this.locators.has(name);
  }

  async path(name: string): Promise<string> {
    const locate = this.locators.get(name);
    if (locate) return locate();
    throw (
      this.unreachable ??
      badCheckpoint(this.source, `has no ${name}`, "Check that it is a complete model in transformers' layout.")
    );
  }

  async readJson<T>(name: string, schema: ZodType<T>): Promise<T> {
    return readJson(await this.path(name), schema);
  }

  async readText(name: string): Promise<string> {
    return new TextDecoder().decode(await readLimited(await this.path(name)));
  }
}
