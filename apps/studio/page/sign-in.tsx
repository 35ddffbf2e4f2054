import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { post, type Failure } from "./api.js";
import { focus, Problem, submitting } from "./parts.js";

export function SignIn({ onDone }: { onDone: () => void }): VNode {
  const [[token, setToken], [failure, setFailure]] = [useState(""), useState<Failure>()];
  return (
    <form class="card narrow" onSubmit={submitting(() => post("api/session", { token }).then(onDone, setFailure))}>
      <h2>This studio needs its token</h2>
      <p class="muted">Whoever started it has the token.</p>
      <label class="field">
        <span>Token</span>
        <input type="password" required ref={focus} onInput={({ currentTarget }) => setToken(currentTarget.value)} />
      </label>
      <Problem failure={failure} />
      <button class="primary">Open</button>
    </form>
  );
}
