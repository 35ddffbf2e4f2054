import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Kind, Listing } from "../src/schemas.js";
import { address } from "./api.js";
import { useLoad } from "./hooks.js";
import { Await, Notices } from "./parts.js";
import { VirtualList } from "./virtual.js";

/** As many as the server lists at once. */
const MOST = 10_000;
const WORDS: Record<Kind, [title: string, none: string]> = {
  recordings: ["Operations", "There are none. Put video files, or folders of numbered frames, in this folder."],
  sets: ["Question sets", "There are none. A question set that is put in this folder will appear here."],
  runs: ["Runs", "There are none. A file of a model's answers that is put in this folder will appear here."],
};

interface Props {
  kind: Kind;
  folder: string;
  current: string | undefined;
  linkTo: (path: string) => string;
}

/** From the search into the list, or straight to the first that it found. */
function leaveSearch(event: KeyboardEvent): void {
  const list = (event.currentTarget as Element).parentElement!;
  if (event.key === "Enter") list.querySelector<HTMLElement>('[data-index="0"] a')?.click();
  else if (event.key === "ArrowDown") list.querySelector<HTMLElement>('a[tabindex="0"]')?.focus();
  else return;
  event.preventDefault();
}

export function Sidebar({ kind, folder, current, linkTo }: Props): VNode {
  const [search, setSearch] = useState("");
  const listing = useLoad<Listing>(address(`api/list/${kind}`, { search, limit: MOST }));
  const [title, none] = WORDS[kind];
  return (
    <aside aria-label={title}>
      <h2>
        {title} <span class="muted">in {folder}</span>
      </h2>
      <input
        type="search"
        aria-label="Search"
        placeholder="Search"
        onKeyDown={(event) => listing.loading || leaveSearch(event)}
        onInput={({ currentTarget }) => setSearch(currentTarget.value)}
      />
      <Await loaded={listing} label="Listing">
        {({ paths, total, notices }) => (
          <>
            {total === 0 && <p class="muted">{search ? "Nothing matches." : none}</p>}
            <VirtualList class="entries" label={title} items={paths} size={32} current={paths.indexOf(current ?? "")}>
              {(path, { tabIndex }) => (
                <a href={linkTo(path)} tabIndex={tabIndex} aria-current={path === current ? "true" : undefined}>
                  {path === "." ? folder : path.split("/").at(-1)}
                  <small>{path.split("/").slice(0, -1).join("/")}</small>
                </a>
              )}
            </VirtualList>
            {total > paths.length && <p class="muted">Search to find the other {total - paths.length}.</p>}
            <Notices notices={notices} />
          </>
        )}
      </Await>
    </aside>
  );
}
