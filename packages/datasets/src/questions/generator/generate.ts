// An LLM words the pairs. Their labels, spans and supporting frames stay those of the dataset.
import { inParallel, randomUniform } from "@surgkit/base/internal";
import type { Chat } from "@surgkit/chat";
import { givesAway, resolveLabel, statesLabel, type Pair } from "../pair-checks.js";
import type { Segment } from "../segment.js";
import { spanKey } from "../spans.js";
import { pairMetadata, type WordedPair, type WordingSettings } from "../wording.js";
import { drawKeyframe, type Keyframe } from "./keyframe.js";
import { messagesFor, type PairSlot } from "./prompt.js";
import type { Replies } from "./replies.js";

type GeneratorSettings = WordingSettings & { chat: Chat; replies: Replies };

/** A segment and its pairs. */
export interface SegmentPairs {
  segment: Segment;
  pairs: WordedPair[];
}

/** The second round is for the pairs that the first got wrong. */
const ROUNDS = 2;
const TEMPERATURE = 0.7;

const MENTIONS_ANNOTATIONS =
  /\b(bounding box|(green|blue|yellow|cyan|purple|white|colou?red) (box|outline|rectangle)|annotat|ground truth|plain version|the (record|labels?)\b)/i;

const ASKS =
  /\?|(^|[.,:] )(please )?(describe|list|name|assess|summari[sz]e|give|explain|identify|rate|grade|state|evaluate|provide|outline|tell)\b/i;

function faultOf(pair: Pair, { resolved, plain }: PairSlot): string | undefined {
  const text = `${pair.question} ${pair.reference}`;
  const mention = MENTIONS_ANNOTATIONS.exec(text)?.[0];
  if (mention && !plain?.reference.includes(mention)) return "It mentions what the model in training cannot see.";
  if (!ASKS.test(pair.question)) return "The question asks nothing.";
  if (givesAway(pair, resolved)) return "The question gives its answer away.";
  if (resolved && !statesLabel(pair.reference, resolved))
    return "The answer does not state what the plain version does.";
  return undefined;
}

class Generator {
  /** Pairs that the model did not get right. */
  failed = 0;

  constructor(private readonly settings: GeneratorSettings) {}

  /** The valid pairs, by the names under which they were asked for. */
  async #request(
    segment: Segment,
    all: readonly PairSlot[],
    keyframe: Keyframe | undefined,
    signal: AbortSignal,
  ): Promise<Map<string, Pair>> {
    const { chat, replies, guidance } = this.settings;
    // Many segments have the same facts, and would otherwise share one reply.
    const purpose = `${segment.source.name}/${spanKey(segment.span)}`;
    const seed = Math.floor(randomUniform({ seed: this.settings.seed, purpose }, 1)[0]! * 2 ** 31);
    const accepted = new Map<string, Pair>();
    let slots = all;
    for (let round = 0; round < ROUNDS && slots.length > 0; round++) {
      const messages = messagesFor(segment.promptContext!.facts, slots, guidance, keyframe);
      const request = { messages, seed, temperature: TEMPERATURE };
      const reply = await replies.ask(chat, request, slots, keyframe?.provenance, { signal });
      if (!reply) break;
      slots = slots.flatMap((slot) => {
        const written = reply[slot.name];
        if (!written) return [];
        const pair = { question: written.question, reference: written.answer };
        const reason = faultOf(pair, slot);
        if (!reason) accepted.set(slot.name, pair);
        return reason ? { ...slot, fault: { pair, reason } } : [];
      });
    }
    this.failed += slots.length;
    return accepted;
  }

  async write({ segment, pairs }: SegmentPairs, signal: AbortSignal): Promise<WordedPair[]> {
    const { chat, tasks, templates, findings, sendKeyframes } = this.settings;
    const { extra: possible = [], keyframe: record } = segment.promptContext!;
    // No template writes these, so naming templates leaves them out.
    const extra = templates
      ? []
      : possible.filter((task) => tasks.includes(task) && !pairs.some((pair) => pair.task === task));
    const wanted = [...pairs, ...extra.map((task) => pairMetadata(segment, { template: task, task }))];
    const slots = wanted.map((metadata, i) => {
      const { task, label } = metadata;
      return { name: `pair${i + 1}`, task, metadata, plain: pairs[i], resolved: resolveLabel(label, findings) };
    });
    if (slots.length === 0) return [];
    const keyframe = sendKeyframes && record ? await drawKeyframe(record, signal) : undefined;
    const accepted = await this.#request(segment, slots, keyframe, signal);
    return slots.flatMap(({ name, metadata, plain, task }) => {
      const pair = accepted.get(name);
      if (!pair) return plain ?? [];
      const provenance = {
        ...metadata.provenance,
        writer: "llm" as const,
        model: chat.model,
        wording: undefined,
        keyframe: keyframe && record!.frame,
        // No label says why a surgeon acted.
        ...(task === "ARR" && !plain && { grounds: "general knowledge" }),
      };
      return { ...metadata, ...pair, provenance };
    });
  }
}

/** Replaces the pairs of each segment, which must have a `promptContext`, and returns warnings. */
export async function generate(items: readonly SegmentPairs[], settings: GeneratorSettings): Promise<string[]> {
  const { chat, signal, onProgress } = settings;
  const generator = new Generator(settings);

  let done = 0;
  await inParallel(items, { jobs: chat.concurrency, signal }, async (item, stop) => {
    item.pairs = await generator.write(item, stop);
    onProgress?.({ stage: `Writing with ${chat.model}`, done: ++done, total: items.length, unit: "clips" });
  });
  const ungrounded = items.flatMap(({ pairs }) => pairs).filter(({ provenance }) => provenance.grounds).length;
  return [
    generator.failed > 0 &&
      `${chat.model} wrote no valid version of ${generator.failed} pairs. Those that have a template keep its wording, and the rest are left out.`,
    ungrounded > 0 &&
      `${ungrounded} ARR answers rest on the model's general knowledge, since no label gives a reason. Have them reviewed.`,
  ].filter((text) => text !== false);
}
