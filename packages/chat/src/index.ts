export { createChat, type Chat, type ChatOptions } from "./chat.js";
export { InvalidReply } from "./errors.js";
export { quote } from "./quote.js";
export type { ChatRequest, ContentPart, Message, Usage } from "./types.js";
