import type { Chat } from "@surgkit/chat";
import { endpointAnswerer, type EndpointAnswererOptions } from "@surgkit/eval";
import type { Recording } from "@surgkit/video";
import type { Reader, ReaderReply } from "./reader.js";
import { recentViews } from "./recent-views.js";
import { endpointSubject } from "./validation/record.js";
import { judgeFor } from "./validation/standing.js";

/**
 * A served vision model as a study's reader. It is sent what `predict` would send: the question, and the view's frames with
 * their times. Its replies are kept where an exclusion purges them.
 */
export function endpointReader(chat: Chat, options: EndpointAnswererOptions = {}): Reader {
  const answerer = endpointAnswerer(chat, options);
  const { maxTokens, temperature = 0, seed } = options;
  // The answerer keeps its pictures for as long as it is given the same recording.
  const recent = recentViews<Recording>(answerer.frames);
  const subject = endpointSubject(chat);
  return {
    name: chat.model,
    async look(request, task) {
      const { recording: opened, question } = request;
      const judge = subject && (await judgeFor(subject, task));
      const recording = await recent(opened, () => opened);
      const frames = recording.sample(answerer.frames);
      const video = { recording, frames, order: [...frames.keys()] };
      const { answer: text, fault } = await answerer.answer({ question, video }, task);
      const reply: ReaderReply = {
        text,
        frames,
        model: chat.model,
        settings: { maxTokens, temperature, seed },
        stopReason: fault ? "invalid" : "end",
        notices: [...recording.notices, ...(fault ? [fault] : [])],
      };
      return { ...reply, standing: judge?.(request, reply, { ...answerer.settings, frames: answerer.frames }) };
    },
  };
}
