import { Tokenizer as HubTokenizer } from "@huggingface/tokenizers";
import { messageOf } from "@surgkit/base/internal";
import { badCheckpoint, FETCH_AGAIN } from "@surgkit/core/internal";
import type { ModelFiles } from "@surgkit/core/weights";
import { z } from "zod";
import { tokenizerConfigSchema } from "./conversation.js";

/** The part of the library that is used here. Its own declarations do not resolve under Node's module rules. */
interface TextCodec {
  encode(text: string, options: { add_special_tokens: boolean }): { ids: number[] };
  decode(ids: number[], options: { clean_up_tokenization_spaces: boolean }): string;
  get_vocab(withAddedTokens: boolean): Map<string, number>;
}
const TextCodec = HubTokenizer as new (definition: object, config: object) => TextCodec;

const definitionSchema = z.looseObject({
  added_tokens: z.array(z.looseObject({ id: z.int().nonnegative(), content: z.string().min(1), special: z.boolean() })),
});
const stopSchema = z.object({ eos_token_id: z.union([z.int(), z.array(z.int())]).nullish() });

/** Keeps special tokens apart from text: `encode` never gives one, whatever the text spells. */
export class Tokenizer {
  /** One more than the last id. */
  readonly size: number;
  readonly #specialIds: Set<number>;
  readonly #specialPattern: RegExp;

  private constructor(
    private readonly codec: TextCodec,
    private readonly special: Map<string, number>,
    private readonly stopIds: Set<number | null | undefined>,
    /** The token that the chat template puts after a turn. */
    readonly endOfTurn: number | undefined,
  ) {
    this.#specialIds = new Set(special.values());
    this.size =
      [...codec.get_vocab(true).values(), ...special.values()].reduce((most, id) => Math.max(most, id), 0) + 1;
    const longestFirst = [...special.keys()].sort((a, b) => b.length - a.length);
    this.#specialPattern = new RegExp(
      `(${longestFirst.map((name) => name.replace(/\W/g, "\\$&")).join("|") || "(?!)"})`,
    );
  }

  /** `turnEnd` is the template's text after a turn, whose first special token also ends an answer. */
  static async load(files: ModelFiles, turnEnd: string): Promise<Tokenizer> {
    const { added_tokens: added, ...definition } = await files.readJson("tokenizer.json", definitionSchema);
    const config = await files.readJson("tokenizer_config.json", tokenizerConfigSchema);
    const generation = files.has("generation_config.json")
      ? await files.readJson("generation_config.json", stopSchema)
      : {};
    const special = new Map(added.filter((token) => token.special).map(({ content, id }) => [content, id]));
    const named = [
      ...[...special.keys()].filter((name) => turnEnd.trimStart().startsWith(name)),
      config.eos_token,
      "<|endoftext|>",
    ].flatMap((name) => special.get(name ?? "") ?? []);
    const stopIds = new Set([...named, ...[generation.eos_token_id].flat()]);
    try {
      const codec = new TextCodec({ ...definition, added_tokens: added.filter((token) => !token.special) }, config);
      return new Tokenizer(codec, special, stopIds, named[0]);
    } catch (cause) {
      const problem = `has a tokenizer.json that cannot be used (${messageOf(cause)})`;
      throw badCheckpoint(files.source, problem, FETCH_AGAIN, cause);
    }
  }

  encode(text: string): number[] {
    return text ? this.codec.encode(text, { add_special_tokens: false }).ids : [];
  }

  /** Cuts a template's own text into the ids of its special tokens and the text between them. */
  splitSpecial(template: string): (number | string)[] {
    return template.split(this.#specialPattern).map((piece, i) => (i % 2 === 1 ? this.special.get(piece)! : piece));
  }

  /** Leaves out special tokens. */
  decode(ids: readonly number[]): string {
    const text = ids.filter((id) => !this.#specialIds.has(id));
    return text.length > 0 ? this.codec.decode(text, { clean_up_tokenization_spaces: false }) : "";
  }

  endsAnswer(id: number): boolean {
    return this.stopIds.has(id);
  }
}
