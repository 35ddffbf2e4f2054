import type { TaskOptions } from "@surgkit/base";

/** A piece of a message. */
export type ContentPart = { type: "text"; text: string } | { type: "image"; jpeg: Uint8Array };

export interface Message {
  role: "system" | "user" | "assistant";
  content: string | readonly ContentPart[];
}

/** Equal requests share one reply. Vary `seed` to draw several. */
export interface ChatRequest {
  messages: readonly Message[];
  temperature?: number;
  /** A reply that reaches this limit is cut off, and so invalid. */
  maxTokens?: number;
  seed?: number;
}

/** A place for one reply's bytes. */
export interface ReplySlot {
  read(): Promise<Uint8Array | undefined>;
  write(bytes: Uint8Array): Promise<unknown>;
}

/** How one request uses the reply cache. */
export interface ChatTask extends TaskOptions {
  /** Only replies that were given under this name are reused. Any other is asked for again, and replaced. */
  epoch?: string;
  /**
   * Keeps the reply somewhere else, as one about footage must be for an exclusion to purge it. `folder` is the client's
   * `cache`, if it was given one. It is not called when the cache is off.
   */
  keep?: (key: string, folder: string | undefined) => Promise<ReplySlot>;
  /** Called when the request is sent to the endpoint, and so not for a reply from the cache. */
  onSend?: () => void;
}

/** What a client has used so far. Tokens are as the server counts them, and leave out cached replies. */
export interface Usage {
  /** Sent to the endpoint, failed tries included. */
  requests: number;
  /** Replies that came from the cache, or from an equal request in flight. */
  cached: number;
  promptTokens: number;
  completionTokens: number;
}

/** One request to the model, before it is turned into an HTTP body. */
export interface Turn extends ChatRequest {
  jsonSchema?: Record<string, unknown>;
}

/** What the model said, valid or not. */
export interface Reply {
  content: string;
  ending: "complete" | "cut-off" | "refused";
}
