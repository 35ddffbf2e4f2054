import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Kind, Listing } from "../src/schemas.js";
import { address } from "./api.js";
import { useLoad } from "./hooks.js";
import { Await, Notices } from "./parts.js";

const PAGE = 100;
const WORDS: Record<Kind, [title: string, none: string]> = {
  recordings: ["Recordings", "There are none. Put video files, or folders of numbered frames, in this folder."],
  sets: ["Question sets", 'There are none. Build one in this folder with "surgkit data build qa".'],
  runs: ["Runs", 'There are none. Write one into this folder with "surgkit predict".'],
};

interface Props {
  kind: Kind;
  folder: string;
  current: string | undefined;
  linkTo: (path: string) => string;
}

export function Sidebar({ kind, folder, current, linkTo }: Props): VNode {
  const [[search, setSearch], [limit, setLimit]] = [useState(""), useState(PAGE)];
  const [listing, [title, none]] = [useLoad<Listing>(address(`api/list/${kind}`, { search, limit })), WORDS[kind]];
  const entry = (path: string): VNode => (
    <li key={path}>
      <a href={linkTo(path)} aria-current={path === current ? "true" : undefined}>
        {path === "." ? folder : path.split("/").at(-1)}
        <small>{path.split("/").slice(0, -1).join("/")}</small>
      </a>
    </li>
  );
  return (
    <aside aria-label={title}>
      <h2>
        {title} <span class="muted">in {folder}</span>
      </h2>
      <input
        type="search"
        aria-label="Search"
        placeholder="Search"
        onInput={({ currentTarget }) => setSearch(currentTarget.value)}
      />
      <Await loaded={listing} label="Listing">
        {({ paths, total, notices }) => (
          <>
            {total === 0 && <p class="muted">{search ? "Nothing matches." : none}</p>}
            <ul class="entries">{paths.map(entry)}</ul>
            {total > paths.length && (
              <button type="button" onClick={() => setLimit(limit + PAGE)}>
                Show more ({total - paths.length})
              </button>
            )}
            <Notices notices={notices} />
          </>
        )}
      </Await>
    </aside>
  );
}
