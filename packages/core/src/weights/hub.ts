// Files go into the Hugging Face cache in its own layout, so a model is stored once for Surgkit and for Python.
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { readFile, rm, symlink } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { cacheHome, createAtomically, FileFormat, writeAtomically } from "@surgkit/base/internal";
import { z } from "zod";
import { download, networkReason, sizeOf, StaleListing } from "./download.js";

const listingSchema = z.object({
  commit: z.string().regex(/^[0-9a-f]{40}$/),
  files: z.array(
    z.object({
      name: z.string().regex(/^(?!\.\.?$)[^/\\\0]+$/),
      size: z.int().nonnegative(),
      hash: z.string().regex(/^[0-9a-f]{40}([0-9a-f]{24})?$/),
    }),
  ),
});
type Listing = z.infer<typeof listingSchema>;
const LISTING_FORMAT = new FileFormat({ name: "surgkit-hub-listing", version: 1, schema: listingSchema });

/** Python expands a leading `~`, so settings that were written for it may have one. */
const folderSetting = (name: string): string | undefined => process.env[name]?.replace(/^~(?=\/|$)/, homedir);
const hubHome = (): string => folderSetting("HF_HOME") || join(cacheHome(), "huggingface");
const endpoint = (): string => (process.env.HF_ENDPOINT || "https://huggingface.co").replace(/\/+$/, "");
const isOffline = (): boolean => /^(1|true|yes|on)$/i.test(process.env.HF_HUB_OFFLINE ?? "");
const readIfPresent = async (path: string): Promise<string> => (await readFile(path, "utf8").catch(() => "")).trim();

async function authorization(): Promise<Record<string, string>> {
  const token = process.env.HF_TOKEN?.trim() || (await readIfPresent(join(hubHome(), "token")));
  return token ? { authorization: `Bearer ${token}` } : {};
}

/** One revision of a model on the Hub. Once it has been listed, what is cached is used without the network. */
export class HubModel {
  readonly #folder: string;
  readonly #listingPath: string;
  readonly #refPath: string;

  private constructor(
    readonly repo: string,
    readonly revision: string,
  ) {
    this.#folder = join(folderSetting("HF_HUB_CACHE") || join(hubHome(), "hub"), `models--${repo.replace("/", "--")}`);
    this.#listingPath = join(this.#folder, ".surgkit", `${encodeURIComponent(revision)}.json`);
    this.#refPath = join(this.#folder, "refs", revision);
  }

  /** `owner/name`, or `owner/name@revision`. Anything else gives undefined. */
  static parse(source: string): HubModel | undefined {
    const match = /^(\w[\w.-]*\/\w[\w.-]*)(?:@(\w[\w.-]*(?:\/\w[\w.-]*)*))?$/.exec(source);
    return match ? new HubModel(match[1]!, match[2] ?? "main") : undefined;
  }

  /** The folder that another program has filled, to use when the Hub cannot be asked. */
  async cachedSnapshot(): Promise<string | undefined> {
    const folder = join(this.#folder, "snapshots", (await readIfPresent(this.#refPath)) || this.revision);
    return existsSync(folder) ? folder : undefined;
  }

  async list(signal?: AbortSignal): Promise<Listing> {
    // A listing is only a cache, so one that cannot be read is fetched again.
    const cached = await LISTING_FORMAT.read(this.#listingPath).catch(() => undefined);
    if (cached) return cached;
    if (isOffline()) throw this.#offlineError("it");
    const listing = await this.#fetchListing(signal).catch((cause: unknown) => {
      signal?.throwIfAborted();
      throw this.#listingError(cause);
    });
    // A cache that is shared read-only still serves what it holds.
    await Promise.allSettled([
      writeAtomically(this.#listingPath, JSON.stringify(LISTING_FORMAT.stamp(listing))),
      ...(existsSync(this.#refPath) ? [] : [writeAtomically(this.#refPath, listing.commit)]),
    ]);
    return listing;
  }

  /** The local path of a listed file, downloaded first if need be. */
  async fetch({ commit }: Listing, file: Listing["files"][number], task: TaskOptions): Promise<string> {
    const path = join(this.#folder, "snapshots", commit, file.name);
    if ((await sizeOf(path)) === file.size) return path;
    if (isOffline()) throw this.#offlineError(file.name);
    const remote = { ...file, url: this.#url(file.name), headers: await authorization() };
    try {
      await download(remote, join(this.#folder, "blobs", file.hash), task);
    } catch (error) {
      // The revision may have moved since it was listed.
      if (error instanceof StaleListing) await rm(this.#listingPath, { force: true });
      throw error;
    }
    await createAtomically(path, (link) => symlink(join("..", "..", "blobs", file.hash), link));
    return path;
  }

  #url(name: string): string {
    return `${endpoint()}/${this.repo}/resolve/${encodeURIComponent(this.revision)}/${encodeURIComponent(name)}`;
  }

  async #fetchListing(signal?: AbortSignal): Promise<Listing> {
    const { listFiles } = await import("@huggingface/hub");
    const headers = await authorization();
    const files = [];
    for await (const entry of listFiles({
      repo: { type: "model", name: this.repo },
      revision: this.revision,
      hubUrl: endpoint(),
      fetch: (url) => fetch(url, { headers, signal }),
    })) {
      if (entry.type === "file") files.push({ name: entry.path, size: entry.size, hash: entry.lfs?.oid ?? entry.oid });
    }
    // The Hub lists a gated model's files for anyone, and hides their hashes.
    if (files.some(({ hash }) => hash?.startsWith("*"))) {
      throw new SurgkitError(
        "DOWNLOAD_FAILED",
        `${this.repo} is gated. Accept its terms on the Hub, and set HF_TOKEN.`,
      );
    }
    const head = await fetch(this.#url(files[0]?.name ?? ""), { method: "HEAD", redirect: "manual", headers, signal });
    // A mirror may not name the commit. The files' hashes identify the snapshot just as well.
    const commit = head.headers.get("x-repo-commit") ?? createHash("sha1").update(JSON.stringify(files)).digest("hex");
    return listingSchema.parse({ commit, files });
  }

  #listingError(cause: unknown): SurgkitError {
    if (cause instanceof SurgkitError) return cause;
    const status = (cause as { statusCode?: number }).statusCode;
    if (status !== undefined && [401, 403, 404].includes(status)) {
      const message = `${this.repo} is not a folder here, and ${endpoint()} answered ${status} for its revision ${this.revision}`;
      const remedy = "Check the name. If the model is gated or private, set HF_TOKEN.";
      return new SurgkitError("FILE_NOT_FOUND", `${message}. ${remedy}`, { cause });
    }
    const reason = cause instanceof z.ZodError ? "its list of files is malformed" : networkReason(cause);
    const remedy = "Check the network or HF_ENDPOINT, or give the path of a local copy.";
    return new SurgkitError("DOWNLOAD_FAILED", `Cannot list ${this.repo} at ${endpoint()}: ${reason}. ${remedy}`, {
      cause,
    });
  }

  #offlineError(what: string): SurgkitError {
    const message = `${this.repo}: ${what} has not been downloaded, and HF_HUB_OFFLINE is set.`;
    return new SurgkitError("DOWNLOAD_FAILED", `${message} Unset that, or give the path of a local copy.`);
  }
}
