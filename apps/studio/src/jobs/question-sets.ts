import { join } from "node:path";
import { readQuestionSet, type Question } from "@surgkit/datasets";
import { LRUCache } from "lru-cache";
import { signatureOf, type Folder } from "../folder/folder.js";
import type { Footage } from "../schemas.js";

export interface QuestionSet {
  path: string;
  /** With those that are rejected, disputed or withdrawn. */
  questions: Question[];
  byId: Map<string, Question>;
  /** The ids of those that are neither rejected nor disputed. */
  usableIds: () => Promise<Set<string>>;
}

/** Each is read again once its files change. */
export class QuestionSets {
  readonly #read = new LRUCache<string, QuestionSet>({ max: 8 });

  constructor(private readonly folder: Folder) {}

  async get(name: string): Promise<QuestionSet> {
    const path = await this.folder.locate(name);
    const files = await this.folder.checkLinks(path, /\.jsonl$|^reviews$/);
    await this.folder.checkLinks(join(path, "reviews"));
    const key = path + (await signatureOf(files.filter((file) => file.endsWith(".jsonl"))));
    const known = this.#read.get(key);
    if (known) return known;
    const questions = await readQuestionSet(path, { rejected: true });
    let usableIds: Set<string> | undefined;
    const set: QuestionSet = {
      path,
      questions,
      byId: new Map(questions.map((question) => [question.id, question])),
      usableIds: async () =>
        (usableIds ??= new Set((await readQuestionSet(path, { check: false })).map(({ id }) => id))),
    };
    this.#read.set(key, set);
    return set;
  }

  footageOf({ video, span }: Question): Footage {
    return { recording: this.folder.nameOf(video), span };
  }
}
