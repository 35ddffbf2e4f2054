// What is hidden: adding to it by hand, editing it, and restoring it.
import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Span } from "../../src/schemas.js";
import { useKeys } from "../hooks.js";
import { Notices, once, Problem, submitting } from "../parts.js";
import { useTimeWindow } from "../player/lanes.js";
import { SpanFields } from "../player/span-fields.js";
import { NO_ENDS, spanText } from "../time.js";
import { Changes } from "./changes.js";
import { asWritten, entryOf, extentText, holds, readSketch, sketchOf, type Entry, type Extent } from "./extent.js";
import { HiddenList, type Item } from "./list.js";
import { OtherManifests, stillHidden } from "./other-manifests.js";
import { firstRegion, focusRegion, RegionFields } from "./region.js";
import { NEW_MASK, NEW_SPAN } from "./sketches.js";
import type { Work } from "./work.js";

/** Seconds. Hidden footage cannot be looked at, so a span is shrunk a little at a time. */
const UNCOVERED = 1;

const WORDS = {
  span: { title: "Spans", hint: "Such as footage from outside the body.", add: "Exclude span" },
  mask: { title: "Regions", hint: "Drag over the picture to cover a name in every frame.", add: "Mask region" },
};

function Kind({ work, kind }: { work: Work; kind: "span" | "mask" }): VNode {
  const { details, playback, saving, sketches, entries, edit } = work;
  const { reveal } = useTimeWindow();
  const editing = work.editing?.[kind] && work.editing;
  const key = editing?.key ?? (kind === "span" ? NEW_SPAN : NEW_MASK);
  const sketch = sketches.all[key] ?? (editing ? sketchOf(editing) : {});
  const { problem: misread, ...extent } = readSketch(sketch, details, editing);
  const isBeyond = editing && extent.span && !holds({ span: editing.range }, extent);
  const problem = isBeyond
    ? `This exclusion is in ${editing.owner}, which is ${spanText(editing.range)} here. Exclude the rest as a new span.`
    : misread;
  const [last, setLast] = useState<{ before: Entry; after?: Entry }>();
  const [replaced, setReplaced] = useState<string[]>([]);
  const form = useRef<HTMLFormElement>(null);

  useEffect(() => {
    if (!editing) return;
    form.current!.scrollIntoView({ block: "nearest" });
    if (editing.span) reveal(editing.span);
    if (!form.current!.contains(document.activeElement)) form.current!.querySelector("input")!.focus();
  }, [editing?.key]);

  /** In one request, so that what the two have in common never shows. */
  async function replace(before: Entry, wanted: Extent, add = asWritten(before, wanted)): Promise<Entry | undefined> {
    const { owner, written, range } = before;
    setReplaced((keys) => [...keys, before.key]);
    if (!(await saving.change(`Changing ${extentText(before)}`, { owner, add, remove: written }, wanted)))
      return undefined;
    const after = entryOf(owner, add, range, details.duration);
    sketches.set(before.key, undefined);
    setLast({ before, after });
    // Whatever shows again is put on screen.
    if (before.span && after.span!.from > before.span.from) playback.current.seek(after.span!.from - 0.01);
    else if (before.span && after.span!.to < before.span.to) playback.current.seek(after.span!.to);
    return after;
  }

  async function submit(): Promise<void> {
    if (!extent[kind] || problem || (editing && saving.busy)) return;
    if (!editing) saving.hide(extent, () => sketches.set(key, undefined));
    else if (await replace(editing, extent)) edit(undefined);
  }

  async function uncover(entry: Entry, end: keyof Span): Promise<void> {
    if (saving.busy) return;
    const span = { ...entry.span!, [end]: entry.span![end] + (end === "from" ? UNCOVERED : -UNCOVERED) };
    const after = await replace(entry, { span });
    if (after) edit(after);
  }

  async function undo(before: Entry, after: Entry): Promise<void> {
    if (!(await replace(after, before, before.written))) return;
    setLast(undefined);
    if (editing) edit(before);
  }

  const item = (entry: Entry): Item => {
    const { owner, written } = entry;
    const name = extentText(entry);
    async function restore(): Promise<void> {
      setReplaced((keys) => keys.filter((own) => own !== entry.key));
      if (!(await saving.change(`Restoring ${name}`, { owner, remove: written }))) return;
      setLast({ before: entry });
      if (entry.key === editing?.key) edit(undefined);
    }
    return {
      key: entry.key,
      name,
      rank: entry.span?.from,
      detail: [owner !== details.recording && `In ${owner}`, sketches.all[entry.key] && "Your edit is not saved"]
        .filter(Boolean)
        .join(". "),
      edit: () => edit(entry),
      remove: () => void restore(),
      undo: () => void saving.change(`Hiding ${name} again`, { owner, add: written }, entry),
    };
  };

  function discard(): void {
    sketches.set(key, undefined);
    if (editing) edit(undefined);
  }
  function draw(): void {
    if (!sketch.mask?.width || !sketch.mask.height) sketches.set(key, { mask: firstRegion(details.visible) });
    focusRegion();
  }
  useKeys(kind === "mask" ? { m: draw } : {});

  const { title, hint, add } = WORDS[kind];
  const canUncover = editing?.span && !sketches.all[key] && editing.span.to - editing.span.from > UNCOVERED;
  const { before, after } = last ?? {};
  return (
    <section class="card" aria-label={title}>
      <form ref={form} class="stack" onSubmit={submitting(submit)}>
        <h2>{editing ? `Editing ${extentText(editing)}` : title}</h2>
        {!editing && <small class="muted">{hint}</small>}
        {kind === "span" ? (
          <div class="row">
            <SpanFields
              ends={sketch.ends ?? NO_ENDS}
              onChange={(ends) => sketches.set(key, { ends })}
              playback={playback}
            />
          </div>
        ) : (
          <RegionFields draft={sketch.mask} onDraft={(mask) => sketches.set(key, { mask })} />
        )}
        <Problem failure={problem ? { message: problem } : undefined} />
        {editing && extent[kind] && !holds(extent, editing) && (
          <Notices
            notices={["This shows something that is hidden now. You will see it once it is saved, and can undo that."]}
          />
        )}
        {canUncover && (
          <div class="row wrapped">
            <small class="muted">What is hidden cannot be played. Uncover a second, and look:</small>
            <button type="button" onClick={once(() => uncover(editing, "from"))}>
              At its start
            </button>
            <button type="button" onClick={once(() => uncover(editing, "to"))}>
              At its end
            </button>
          </div>
        )}
        <div class="row wrapped">
          {kind === "mask" && (
            <button type="button" class="quiet" onClick={draw}>
              By arrow keys <kbd>M</kbd>
            </button>
          )}
          {(editing ?? sketches.all[key]) && (
            <button type="button" class="quiet" onClick={discard}>
              {editing && !sketches.all[key] ? "Done" : "Discard"}
            </button>
          )}
          <button class="primary" disabled={!extent[kind] || !!problem || !sketches.all[key]}>
            {editing ? "Save the change" : add}
          </button>
        </div>
        {before && after && entries.some((own) => own.key === after.key) && (
          <div class="row heading">
            <small class="muted">It was {extentText(before)}.</small>
            <button type="button" class="quiet" onClick={once(() => undo(before, after))}>
              Undo the change
            </button>
          </div>
        )}
      </form>
      <HiddenList
        items={entries.filter((entry) => entry[kind]).map(item)}
        words={["Restore", "Restored"]}
        replaced={replaced}
      />
      {before && !after && <Notices notices={stillHidden(before, details.elsewhere)} />}
    </section>
  );
}

export function Hidden({ work }: { work: Work }): VNode {
  const { details, privacy, saving } = work;
  return (
    <>
      <Kind work={work} kind="span" />
      <Kind work={work} kind="mask" />
      <OtherManifests details={details} editable={privacy?.others} saving={saving} />
      <Changes changes={privacy?.changes ?? []} />
      <small class="muted">
        What you hide is hidden everywhere in Surgkit on this machine, under any name, and earlier clips and copies of
        it are refused. The recording itself is not changed, and nor is anything that has been downloaded.
      </small>
    </>
  );
}
