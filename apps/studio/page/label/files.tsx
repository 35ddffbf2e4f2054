// Importing and exporting labels.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { LIMITS } from "../../src/options.js";
import { address, download, post } from "../api.js";
import { refresh } from "../hooks.js";
import { makeId } from "../outbox.js";
import { Choice, Notices, Problem } from "../parts.js";
import { useLocalStorage } from "../storage.js";
import { Action } from "./action.js";
import type { Editor } from "./editor.js";
import { LABELS, TASKS } from "./ledger.js";

const FORMS = {
  csv: { title: "Table for a spreadsheet (CSV)", ending: "csv" },
  json: { title: "Surgkit timeline (JSON)", ending: "json" },
  vtt: { title: "Subtitles (WebVTT)", ending: "vtt" },
  "label-studio": { title: "Label Studio", ending: "label-studio.json" },
  html: { title: "Page to read (HTML)", ending: "html" },
};
type Form = keyof typeof FORMS;

const base64Of = (file: File): Promise<string> =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve((reader.result as string).split(";base64,")[1] ?? "");
    reader.onerror = () => reject(new Error(`${file.name} could not be read. Choose it again.`));
    reader.readAsDataURL(file);
  });

interface Outcome {
  isBusy?: boolean;
  imported?: string[];
  notices?: string[];
  failure?: Error;
}

function useOutcome(): [Outcome, (work: () => Promise<Outcome>) => void] {
  const [outcome, setOutcome] = useState<Outcome>({});
  const run = (work: () => Promise<Outcome>): void => {
    setOutcome({ isBusy: true });
    work().then(
      (done) => setOutcome(done),
      (failure: unknown) => setOutcome({ failure: failure as Error }),
    );
  };
  return [outcome, run];
}

export function Import({ editor }: { editor: Editor }): VNode {
  const { person: author, recording } = editor.ledger;
  const [{ isBusy, imported = [], notices = [], failure }, run] = useOutcome();
  async function send(file: File): Promise<Outcome> {
    if (file.size > LIMITS.importBytes)
      throw new Error(
        `${file.name} is over ${LIMITS.importBytes / 1024 ** 2} MiB. Choose a file of labels, or split it.`,
      );
    const body = { id: makeId(), author, recording, file: file.name, base64: await base64Of(file) };
    const done = await post<Outcome>(`${LABELS}/import`, body);
    // The form that led a new user here is about to go.
    if (editor.ledger.tasks.length === 0) editor.say([...done.imported!, ...done.notices!].join(" "));
    await refresh(TASKS, LABELS);
    return done;
  }
  return (
    <>
      <label class="field">
        <span>Import labels from a file</span>
        <input
          type="file"
          onChange={({ currentTarget }) => {
            const file = currentTarget.files?.[0];
            currentTarget.value = "";
            if (file) run(() => send(file));
          }}
        />
      </label>
      {isBusy && <p role="status">Importing…</p>}
      <Problem failure={failure} />
      <Notices notices={[...imported, ...notices]} />
    </>
  );
}

export function Files({ editor }: { editor: Editor }): VNode {
  const [chosen, setForm] = useLocalStorage("label form", "csv");
  const form = (Object.hasOwn(FORMS, chosen) ? chosen : "csv") as Form;
  const [{ isBusy, failure }, run] = useOutcome();
  const { ledger } = editor;
  const fetchFile = (recording?: string): void =>
    run(async () => {
      editor.marker.flush();
      await ledger.saved();
      const name = recording?.replace(/^.*\/|\.\w+$/g, "") ?? "labels";
      await download(
        address(`${LABELS}/export`, { recording, form }),
        `${name}.${!recording && form === "vtt" ? "zip" : FORMS[form].ending}`,
      );
      return {};
    });
  const options = Object.entries(FORMS).map(([own, { title }]) => [own, title] as const);
  return (
    <>
      <Choice label="Export as" value={form} options={options} onChange={setForm} />
      <div class="actions">
        <Action disabled={isBusy} run={() => fetchFile(ledger.recording)}>
          Export this recording
        </Action>
        <Action disabled={isBusy} run={() => fetchFile()}>
          Export all
        </Action>
      </div>
      <Problem failure={failure} />
      <Import editor={editor} />
    </>
  );
}
