// An LLM words the pairs. Their labels, spans and supporting frames stay those of the dataset.
import type { TaskOptions } from "@surgkit/base";
import { inParallel, randomUniform } from "@surgkit/base/internal";
import type { Chat } from "@surgkit/chat";
import type { Finding } from "../../records/codebook.js";
import { givesAway, keyOf, statesLabel, type Pair } from "../pair-checks.js";
import type { Guidance } from "../review/guidance.js";
import { spanKey, type Segment } from "../segment.js";
import type { Task } from "../tasks.js";
import { frameOf, type Written } from "../wording.js";
import { drawKeyframe, type Keyframe } from "./keyframe.js";
import { messagesFor, type Order } from "./prompt.js";
import type { Replies } from "./replies.js";

export interface GeneratorSettings extends TaskOptions {
  chat: Chat;
  replies: Replies;
  seed: number;
  /** Those that may be written although no template has. */
  extraTasks: readonly Task[];
  findings: readonly Finding[];
  guidance: Guidance;
  sendKeyframes?: boolean;
}

/** A segment and its pairs. */
export interface Sheaf {
  segment: Segment;
  pairs: Written[];
}

/** The second round is for the pairs that the first got wrong. */
const ROUNDS = 2;
const TEMPERATURE = 0.7;

const SEES_OUR_NOTES =
  /\b(bounding box|(green|blue|yellow|cyan|purple|white|colou?red) (box|outline|rectangle)|annotat|ground truth|plain version|the (record|labels?)\b)/i;

const ASKS =
  /\?|(^|[.,:] )(please )?(describe|list|name|assess|summari[sz]e|give|explain|identify|rate|grade|state|evaluate|provide|outline|tell)\b/i;

function faultOf(pair: Pair, { key, plain }: Order): string | undefined {
  const text = `${pair.question} ${pair.reference}`;
  const mention = SEES_OUR_NOTES.exec(text)?.[0];
  if (mention && !plain?.reference.includes(mention)) return "It mentions what the model in training cannot see.";
  if (!ASKS.test(pair.question)) return "The question asks nothing.";
  if (givesAway(pair, key)) return "The question gives its answer away.";
  if (key && !statesLabel(pair.reference, key)) return "The answer does not state what the plain version does.";
  return undefined;
}

class Generator {
  /** Pairs that the model did not get right. */
  failed = 0;

  constructor(private readonly settings: GeneratorSettings) {}

  async #keyframe({ brief }: Segment, signal: AbortSignal): Promise<Keyframe | undefined> {
    if (!this.settings.sendKeyframes || !brief?.keyframe) return undefined;
    return drawKeyframe(brief.keyframe, signal);
  }

  /** The valid pairs, by their orders' names. */
  async #request(
    segment: Segment,
    all: readonly Order[],
    keyframe: Keyframe | undefined,
    signal: AbortSignal,
  ): Promise<Map<string, Pair>> {
    const { chat, replies, guidance } = this.settings;
    // Many segments have the same facts, and would otherwise share one reply.
    const purpose = `${segment.source.name}/${spanKey(segment.span)}`;
    const seed = Math.floor(randomUniform({ seed: this.settings.seed, purpose }, 1)[0]! * 2 ** 31);
    const taken = new Map<string, Pair>();
    let orders = all;
    for (let round = 0; round < ROUNDS && orders.length > 0; round++) {
      const messages = messagesFor(segment.brief!.facts, orders, guidance, keyframe);
      const reply = await replies.ask(
        chat,
        { messages, seed, temperature: TEMPERATURE },
        orders,
        keyframe?.provenance,
        { signal },
      );
      if (!reply) break;
      orders = orders.flatMap((order) => {
        const written = reply[order.name];
        if (!written) return [];
        const pair = { question: written.question, reference: written.answer };
        const reason = faultOf(pair, order);
        if (!reason) taken.set(order.name, pair);
        return reason ? { ...order, fault: { pair, reason } } : [];
      });
    }
    this.failed += orders.length;
    return taken;
  }

  async write({ segment, pairs }: Sheaf, signal: AbortSignal): Promise<Written[]> {
    const { chat, extraTasks, findings } = this.settings;
    const extra = (segment.brief!.extra ?? []).filter(
      (task) => extraTasks.includes(task) && !pairs.some((pair) => pair.task === task),
    );
    const slots = [
      ...pairs.map((plain) => ({ frame: plain, plain, key: keyOf(plain.label, findings) })),
      ...extra.map((task) => ({ frame: frameOf(segment, { template: task, task }), plain: undefined, key: undefined })),
    ].map((slot, i) => ({ ...slot, name: `pair${i + 1}`, task: slot.frame.task }));
    if (slots.length === 0) return [];
    const keyframe = await this.#keyframe(segment, signal);
    const taken = await this.#request(segment, slots, keyframe, signal);
    return slots.flatMap(({ name, frame, plain, task }) => {
      const pair = taken.get(name);
      if (!pair) return plain ?? [];
      const provenance = {
        ...frame.provenance,
        ...{
          writer: "llm" as const,
          model: chat.model,
          wording: undefined,
          keyframe: keyframe && segment.brief!.keyframe!.frame,
        },
        // No label says why a surgeon acted.
        ...(task === "ARR" && !plain && { grounds: "general knowledge" }),
      };
      return { ...frame, ...pair, provenance };
    });
  }
}

/** Replaces the pairs of each sheaf, whose segment must have a brief, and returns warnings. */
export async function generate(briefed: readonly Sheaf[], settings: GeneratorSettings): Promise<string[]> {
  const { chat, signal, onProgress } = settings;
  const generator = new Generator(settings);

  let done = 0;
  await inParallel(briefed.values(), { jobs: chat.concurrency, signal }, async (sheaf, stop) => {
    sheaf.pairs = await generator.write(sheaf, stop);
    onProgress?.({ stage: `Writing with ${chat.model}`, done: ++done, total: briefed.length, unit: "clips" });
  });
  const ungrounded = briefed.flatMap(({ pairs }) => pairs).filter(({ provenance }) => provenance.grounds).length;
  return [
    generator.failed > 0 &&
      `${chat.model} wrote no valid version of ${generator.failed} pairs. Those that have a template keep its wording, and the rest are left out.`,
    ungrounded > 0 &&
      `${ungrounded} ARR answers rest on the model's general knowledge, since no label gives a reason. Have them reviewed.`,
  ].filter((text) => text !== false);
}
