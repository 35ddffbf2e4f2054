import type { VNode } from "preact";
import { focus, submitting } from "./parts.js";
import { useDraft, useLocalStorage } from "./storage.js";

/** Whose name goes with labels and reviews. It is empty until they have given it. */
export const usePerson = (): [string, (name: string) => void] => useLocalStorage("reviewer");

/** Asks for the name first, if it is not known. */
export function WithPerson({ children }: { children: (person: string) => VNode }): VNode {
  const [person, setPerson] = usePerson();
  const [typed, setTyped] = useDraft("name", "");
  if (person) return children(person);
  const start = (): void => {
    setPerson(typed.trim());
    setTyped("");
  };
  return (
    <form class="card narrow" onSubmit={submitting(start)}>
      <h2>Who is working?</h2>
      <p class="muted">Your name is saved with each label and review, so that two people's can be compared.</p>
      <label class="field">
        <span>Your name</span>
        <input
          required
          value={typed}
          maxLength={100}
          ref={focus}
          onInput={({ currentTarget }) => setTyped(currentTarget.value)}
        />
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
