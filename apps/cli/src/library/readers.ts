import type { TaskOptions } from "@surgkit/base";
import { invalidArgument } from "@surgkit/base/internal";
import type { Chat, ChatOptions } from "@surgkit/chat";
import type { Engine } from "@surgkit/core";
import type { LookRequest, Reader, SurgTempReaderOptions } from "@surgkit/study";
import type { SurgTemp } from "@surgkit/surgtemp";
import { loadSurgTemp, type SurgTempOptions } from "./models.js";

/** Which model looks, and how. With an endpoint, `frames` is 16 and `imageSize` 512 by default. */
export interface ReaderOptions
  extends Pick<SurgTempOptions, "model" | "adapter" | "merge" | "imageSize" | "cache">, SurgTempReaderOptions {
  /** A served vision model, in place of ours. It is sent frames, and also helps to read questions. */
  endpoint?: Chat | ChatOptions;
}

const NOT_FOR_ENDPOINTS = ["model", "adapter", "merge", "fast", "topK", "select", "memory"] as const;

export async function chatOf(options: ReaderOptions): Promise<Chat | undefined> {
  const { endpoint } = options;
  if (endpoint === undefined) return undefined;
  if (typeof endpoint !== "object") throw invalidArgument("Give the endpoint as { baseUrl, model }.");
  const foreign = NOT_FOR_ENDPOINTS.find((name) => options[name] !== undefined);
  if (foreign)
    throw invalidArgument(`"${foreign}" is for our own model, and not for an endpoint. Give one of the two.`);
  return "text" in endpoint ? endpoint : (await import("@surgkit/chat")).createChat(endpoint);
}

/** SurgTEMP, which is loaded for the first question that needs it. Work that would not fit is refused before that. */
export function lazyReader(options: ReaderOptions, engine: () => Promise<Engine>): Reader & Disposable {
  const { model: source, adapter, merge, imageSize, cache } = options;
  let loading: Promise<{ model: SurgTemp; reader: Reader }> | undefined;

  async function load({ recording, question }: LookRequest, task: TaskOptions): NonNullable<typeof loading> {
    const workload = { ...options, recording, questions: [question] };
    const chosen = { model: source, adapter, merge, imageSize, cache };
    const { surgTempReader } = await import("@surgkit/study");
    const model = await loadSurgTemp({ engine: await engine(), ...chosen, workload, ...task });
    return { model, reader: surgTempReader(model, options) };
  }

  return {
    name: "SurgTEMP",
    async look(request, task) {
      let reader: Reader;
      try {
        ({ reader } = await (loading ??= load(request, task)));
      } catch (error) {
        loading = undefined;
        return (await import("@surgkit/study")).withoutModel(error, request, options);
      }
      return reader.look(request, task);
    },
    [Symbol.dispose]() {
      loading?.then(({ model }) => model.dispose()).catch(() => undefined);
    },
  };
}
