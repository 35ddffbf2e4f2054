import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { focus, submitting } from "./parts.js";
import { useLocalStorage } from "./storage.js";

/** Whose name goes with labels and reviews. It is empty until they have given it. */
export const usePerson = (): [string, (name: string) => void] => useLocalStorage("reviewer");

/** Asks for the name first, if it is not known. */
export function WithPerson({ children }: { children: (person: string) => VNode }): VNode {
  const [[person, setPerson], [typed, setTyped]] = [usePerson(), useState("")];
  if (person) return children(person);
  return (
    <form class="card narrow" onSubmit={submitting(() => setPerson(typed.trim()))}>
      <h2>Who is working?</h2>
      <p class="muted">Your name is saved with each label and review, so that two people's can be compared.</p>
      <label class="field">
        <span>Your name</span>
        <input required maxLength={100} ref={focus} onInput={({ currentTarget }) => setTyped(currentTarget.value)} />
      </label>
      <button class="primary">Start</button>
    </form>
  );
}

export function PersonSwitch(): VNode | null {
  const [person, setPerson] = usePerson();
  return person ? (
    <button type="button" class="quiet" title="Work under another name" onClick={() => setPerson("")}>
      Not {person}?
    </button>
  ) : null;
}
