import { existsSync } from "node:fs";
import { join } from "node:path";
import {
  readReviews,
  readStoredSet,
  standingsOf,
  type PairStanding,
  type Question,
  type StoredPair,
  type StoredSet,
} from "@surgkit/datasets";
import { LRUCache } from "lru-cache";
import { type Folder } from "../folder/folder.js";
import type { Footage } from "../schemas.js";
import { signatureOf } from "../signature.js";

export interface QuestionSet extends StoredSet {
  /** As the API names it. */
  name: string;
  path: string;
  /** Changes with its pairs. */
  key: string;
  byId: Map<string, StoredPair>;
}

/** Each is read again once its files change. */
export class QuestionSets {
  readonly #read = new LRUCache<string, QuestionSet>({ max: 8 });
  readonly #standings = new WeakMap<QuestionSet, { signature: string; standings: PairStanding[] }>();

  constructor(private readonly folder: Folder) {}

  async get(name: string): Promise<QuestionSet> {
    const path = this.folder.locate(name);
    const files = await this.folder.checkLinks(path, /\.jsonl$|^(reviews|\.questions|codebook\.json)$/);
    for (const inner of ["reviews", ".questions"]) await this.folder.checkLinks(join(path, inner));
    const key = path + signatureOf(files.filter((file) => file.endsWith(".jsonl")));
    const known = this.#read.get(key);
    if (known) return known;
    const stored = await readStoredSet(path);
    const set = { ...stored, name, path, key, byId: new Map(stored.pairs.map((pair) => [pair.built.id, pair])) };
    this.#read.set(key, set);
    return set;
  }

  /** A set that cannot be read shows nobody anything, and says why when it is opened. */
  async readable(names: readonly string[]): Promise<QuestionSet[]> {
    const sets = await Promise.all(names.map((name) => this.get(name).catch(() => undefined)));
    return sets.filter((set) => set !== undefined);
  }

  /** In the order of `set.pairs`. */
  async standings(set: QuestionSet): Promise<PairStanding[]> {
    const signature = signatureOf(await this.folder.checkLinks(join(set.path, "reviews"), /\.jsonl$/));
    const known = this.#standings.get(set);
    if (known?.signature === signature) return known.standings;
    const standings = standingsOf(set, await readReviews(set.path));
    this.#standings.set(set, { signature, standings });
    return standings;
  }

  codebookOf({ path }: QuestionSet): string | undefined {
    const file = join(path, "codebook.json");
    return existsSync(file) ? file : undefined;
  }

  footageOf({ video, span }: Question): Footage {
    return { recording: this.folder.nameOf(video), span };
  }
}
