import { checkInteger } from "@surgkit/base/internal";
import { InvalidReply, type Chat, type ContentPart } from "@surgkit/chat";
import { encodeImage, resize, type Recording, type RgbImage } from "@surgkit/video";
import type { Answerer, ShownVideo } from "./answerer.js";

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

function shrink(image: RgbImage, size: number): RgbImage {
  const scale = size / Math.max(image.width, image.height);
  const side = (pixels: number): number => Math.max(1, Math.round(pixels * scale));
  return scale < 1 ? resize(image, { width: side(image.width), height: side(image.height), filter: "bicubic" }) : image;
}

/** A vision model behind an OpenAI-compatible API. It is sent each span's frames as JPEG, with their times. */
export function endpointAnswerer(chat: Chat, options: EndpointAnswererOptions = {}): Answerer {
  const { frames = 16, imageSize = 512, maxTokens, temperature = 0, seed } = options;
  checkInteger("imageSize", imageSize, 1);
  const encoded = new WeakMap<Recording, Promise<Uint8Array[]>>();

  async function encode({ recording, frames }: ShownVideo, signal?: AbortSignal): Promise<Uint8Array[]> {
    const pictures: Uint8Array[] = [];
    for await (const frame of recording.frames(frames, { signal })) {
      pictures.push(encodeImage(shrink(frame, imageSize), "jpeg"));
    }
    return pictures;
  }

  async function show(video: ShownVideo, signal?: AbortSignal): Promise<ContentPart[]> {
    if (!encoded.has(video.recording)) encoded.set(video.recording, encode(video, signal));
    const pictures = await encoded.get(video.recording)!;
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
    async answer({ question, video }, { signal }) {
      const content: ContentPart[] = [...(video ? await show(video, signal) : []), { type: "text", text: question }];
      try {
        return await chat.text({ messages: [{ role: "user", content }], maxTokens, temperature, seed }, { signal });
      } catch (error) {
        if (!(error instanceof InvalidReply)) throw error;
        return { answer: error.reply, notices: [`${error.reason} It is scored as it came.`] };
      }
    },
  };
}
