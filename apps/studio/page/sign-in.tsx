import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Session } from "../src/schemas.js";
import { post, type Failure } from "./api.js";
import { focus, Problem, submitting } from "./parts.js";
import { keepSession } from "./session.js";

const signIn = async (token: string): Promise<void> => keepSession(await post<Session>("api/session", { token }));

/** Takes the token out of the address bar first, so that it is in no bookmark or picture of the screen. */
export async function signInByAddress(): Promise<Failure | undefined> {
  const token = new URLSearchParams(location.search).get("token");
  if (token === null) return undefined;
  history.replaceState(null, "", location.pathname + location.hash);
  return signIn(token).then(
    () => undefined,
    (failure: unknown) => failure as Failure,
  );
}

export function SignIn({ refused }: { refused?: Failure }): VNode {
  const [[typed, setTyped], [failure, setFailure]] = [useState(""), useState(refused)];
  const token = /^\s*https?:\/\/.*[?/]token[=/]([\w-]+)/.exec(typed)?.[1] ?? typed;
  return (
    <form class="card narrow" onSubmit={submitting(() => signIn(token).catch(setFailure))}>
      <h2>This studio needs its token</h2>
      <p class="muted">
        Paste the address that it printed when it last started, or the token that it was given. Whoever started it has
        that.
      </p>
      <label class="field">
        <span>Token</span>
        <input type="password" required ref={focus} onInput={({ currentTarget }) => setTyped(currentTarget.value)} />
      </label>
      <Problem failure={failure} />
      <button class="primary">Open</button>
    </form>
  );
}
