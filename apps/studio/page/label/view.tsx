import "./style.css";
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { RecordingLabels } from "../../src/labels/schemas.js";
import { address } from "../api.js";
import { useLoad } from "../hooks.js";
import { Await } from "../parts.js";
import { WithPerson } from "../person.js";
import { WithRecording } from "../player/player.js";
import { usePlayback } from "../player/use-playback.js";
import type { LiveDetails } from "../player/watch.js";
import { Workspace } from "../player/workspace.js";
import { onStored } from "../storage.js";
import { Editor } from "./editor.js";
import { useEditorKeys } from "./keys.js";
import { Lanes } from "./lanes.js";
import { LABELS, Ledger } from "./ledger.js";
import { Panel } from "./panel.js";

/** How soon another person's or tab's edits show. */
const POLL = { every: 1500 };

interface Props {
  person: string;
  details: LiveDetails;
  labels: RecordingLabels;
}

function Bench({ person, details, labels }: Props): VNode {
  const playback = usePlayback();
  const [editor] = useState(() => new Editor(new Ledger(person, labels), playback, details));
  const [, redraw] = useState({});
  editor.details = details;
  editor.ledger.served = labels;
  editor.ledger.update();
  useEditorKeys(editor);
  useLayoutEffect(() => editor.followRenames(), [JSON.stringify(labels.renames)]);
  useLayoutEffect(() => {
    const follow = (): void => editor.marker.follow();
    const flush = (): void => editor.marker.flush();
    editor.redraw = () => redraw({});
    const stopListening = onStored(() => {
      editor.ledger.update();
      editor.redraw();
    });
    editor.marker.recover();
    const stopFollowing = playback.current.subscribe(follow);
    addEventListener("pagehide", flush);
    document.addEventListener("visibilitychange", flush);
    return () => {
      flush();
      stopListening();
      stopFollowing();
      removeEventListener("pagehide", flush);
      document.removeEventListener("visibilitychange", flush);
    };
  }, []);
  return (
    <Workspace details={details} playback={playback} chosen={editor.question?.span} lanes={<Lanes editor={editor} />}>
      <Panel editor={editor} notices={labels.notices} />
    </Workspace>
  );
}

function Loaded({ person, details }: Pick<Props, "person" | "details">): VNode {
  const labels = useLoad<RecordingLabels>(address(LABELS, { recording: details.recording }), details.version, POLL);
  // The editor stays through a lost server or a new session, and goes on taking edits.
  const known = useRef(labels.value);
  known.current = labels.value ?? known.current;
  return (
    <Await
      // A lost server has been reported already, with the recording.
      loaded={{ ...labels, value: known.current, failure: details.stale ? undefined : labels.failure }}
      label="Loading the labels"
    >
      {(value) => <Bench key={value.footage} person={person} details={details} labels={value} />}
    </Await>
  );
}

export function LabelView({ path }: { path: string }): VNode {
  return (
    <WithPerson>
      {(person) => (
        <WithRecording path={path}>
          {(details) => <Loaded key={person} person={person} details={details} />}
        </WithRecording>
      )}
    </WithPerson>
  );
}
