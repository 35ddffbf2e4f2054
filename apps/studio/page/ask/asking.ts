// What is typed about a recording, and the questions that are on their way. The browser keeps both.
import { useState } from "preact/hooks";
import type { Job } from "../../src/board/schemas.js";
import type { QuestionRequest } from "../../src/schemas.js";
import type { Failure } from "../api.js";
import { startJob } from "../board/jobs.js";
import { refresh } from "../hooks.js";
import { useDraft } from "../storage.js";
import { NO_ENDS } from "../time.js";

const BLANK = { question: "", ends: NO_ENDS, frames: "" };
export type Typed = typeof BLANK;

/** It is kept until its answer is in the history, so that not even a server that is killed loses it. */
export interface Sent {
  /** Its job's, and its answer's. */
  id: string;
  request: QuestionRequest;
}

export interface Asking {
  typed: Typed;
  type: (changed: Partial<Typed>) => void;
  sent: Sent[];
  isSending: boolean;
  failure?: Failure;
  send: (request: QuestionRequest, replaced?: string) => Promise<void>;
  forget: (id: string) => void;
}

export function useAsking(recording: string): Asking {
  const [typed, setTyped] = useDraft(`question ${recording}`, BLANK);
  const [sent, setSent] = useDraft<Sent[]>(`asked ${recording}`, []);
  const [state, setState] = useState<Pick<Asking, "isSending" | "failure">>({ isSending: false });
  const forget = (id?: string): void => setSent((last) => last.filter((own) => own.id !== id));

  async function send(request: QuestionRequest, replaced?: string): Promise<void> {
    setState({ isSending: true });
    try {
      const { id, state: reached }: Job = await startJob("api/questions", request);
      forget(replaced);
      if (reached !== "done") setSent((last) => [...last.filter((own) => own.id !== id), { id, request }]);
      setTyped((last) => (last.question === request.question ? { ...last, question: "" } : last));
      setState({ isSending: false });
      await refresh("api/answers");
    } catch (failure) {
      setState({ isSending: false, failure: failure as Failure });
    }
  }

  return { typed, type: (changed) => setTyped((last) => ({ ...last, ...changed })), sent, ...state, send, forget };
}
