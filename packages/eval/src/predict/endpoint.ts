import { join } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import { checkInteger } from "@surgkit/base/internal";
import { InvalidReply, type Chat, type ChatTask, type ContentPart, type ReplySlot } from "@surgkit/chat";
import { Store } from "@surgkit/features";
import { encodeImage, resize, type Recording, type RgbImage } from "@surgkit/video";
import type { Answerer, AnswerReply, AnswerRequest, ShownVideo } from "./answerer.js";
import { mapFrames } from "./footage.js";

export interface EndpointAnswererOptions {
  /** How many to send from each span. The default is 16. */
  frames?: number;
  /** Frames are shrunk until their longer side is this many pixels. The default is 512. */
  imageSize?: number;
  /** By default, the endpoint's own limit. */
  maxTokens?: number;
  /** The default is 0. */
  temperature?: number;
  seed?: number;
}

export interface EndpointAnswerer extends Answerer {
  frames: number;
  settings: Record<string, unknown>;
  /** `fault` says, in a sentence, that the reply stayed empty, cut off or a refusal. */
  answer(
    request: Omit<AnswerRequest, "video"> & { video: Omit<ShownVideo, "images"> | null },
    task: TaskOptions,
  ): Promise<AnswerReply & { fault?: string }>;
}

function shrink(image: RgbImage, size: number): RgbImage {
  const scale = size / Math.max(image.width, image.height);
  const side = (pixels: number): number => Math.max(1, Math.round(pixels * scale));
  return scale < 1 ? resize(image, { width: side(image.width), height: side(image.height), filter: "bicubic" }) : image;
}

/** A vision model behind an OpenAI-compatible API. It is sent each span's frames as JPEG, with their times. */
export function endpointAnswerer(chat: Chat, options: EndpointAnswererOptions = {}): EndpointAnswerer {
  const { frames = 16, imageSize = 512, maxTokens, temperature = 0, seed } = options;
  checkInteger("frames", frames, 1);
  checkInteger("imageSize", imageSize, 1);
  const encoded = new WeakMap<Recording, Promise<Uint8Array[]>>();
  const encode = (image: RgbImage): Uint8Array => encodeImage(shrink(image, imageSize), "jpeg");
  let store: Store | undefined;

  /** The reply about a video is kept in the store, so that an exclusion purges it. */
  async function slotFor(
    video: Omit<ShownVideo, "images">,
    key: string,
    folder: string | undefined,
  ): Promise<ReplySlot> {
    store ??= new Store({ directory: folder && join(folder, "footage") });
    const entry = await store.entry(video.recording, video.frames, { reply: key });
    return { read: () => entry.read(), write: (bytes) => entry.write(bytes, { lasting: true }) };
  }

  async function show(video: Omit<ShownVideo, "images">, signal?: AbortSignal): Promise<ContentPart[]> {
    if (!encoded.has(video.recording)) encoded.set(video.recording, mapFrames(video, signal, encode));
    const pictures = await encoded.get(video.recording)!.catch((error: unknown) => {
      // One question that was cancelled must not fail the next.
      encoded.delete(video.recording);
      throw error;
    });
    return video.frames.flatMap(({ time }, place): ContentPart[] => [
      { type: "text", text: `Frame at ${time.toFixed(1)} s:` },
      { type: "image", jpeg: pictures[video.order[place]!]! },
    ]);
  }

  return {
    name: chat.model,
    frames,
    concurrency: chat.concurrency,
    settings: { imageSize, maxTokens, temperature, seed },
    async answer({ question, video, epoch }, { signal }) {
      const content: ContentPart[] = [...(video ? await show(video, signal) : []), { type: "text", text: question }];
      let cached = true;
      const task: ChatTask = { signal, epoch, onSend: () => (cached = false) };
      if (video) task.keep = (key, folder) => slotFor(video, key, folder);
      try {
        const answer = await chat.text({ messages: [{ role: "user", content }], maxTokens, temperature, seed }, task);
        return { answer, cached };
      } catch (error) {
        if (!(error instanceof InvalidReply)) throw error;
        return {
          answer: error.reply,
          notices: [`${error.reason} It is scored as it came.`],
          fault: error.reason,
          cached,
        };
      }
    },
  };
}
