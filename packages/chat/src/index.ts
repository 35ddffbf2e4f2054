export { createChat, type Chat, type ChatOptions } from "./chat.js";
export { InvalidReply } from "./errors.js";
export { quote } from "./quote.js";
export { withoutReasoning } from "./reasoning.js";
export type { ChatRequest, ChatTask, ContentPart, Message, ReplySlot, Usage } from "./types.js";
