import { render, type VNode } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import type { Kind, Status } from "../src/schemas.js";
import { address, type Failure } from "./api.js";
import { AskView } from "./ask/view.js";
import { CompareView } from "./compare.js";
import { ExcludeView } from "./exclude/view.js";
import { useLoad, useLocalStorage, useSession } from "./hooks.js";
import { Await, Empty } from "./parts.js";
import { ReviewView } from "./review/view.js";
import { Sidebar } from "./sidebar.js";
import { SignIn, signInByAddress } from "./sign-in.js";
import "./styles/base.css";
import "./styles/layout.css";
import "./styles/player.css";
import "./styles/views.css";

interface Tab {
  title: string;
  kind: Kind;
  View: (props: { path: string; status: Status }) => VNode;
  purpose: string;
}

const TABS: Record<string, Tab> = {
  ask: {
    title: "Ask",
    kind: "recordings",
    View: AskView,
    purpose: "Watch it, ask a question, and see which frames the answer rests on.",
  },
  exclude: {
    title: "Exclude",
    kind: "recordings",
    View: ExcludeView,
    purpose: "Mark footage from outside the body, or a burned-in name, so that no model or report sees it.",
  },
  review: {
    title: "Review",
    kind: "sets",
    View: ReviewView,
    purpose: "Rate its questions and answers beside their clips, or write answers of your own.",
  },
  compare: {
    title: "Compare",
    kind: "runs",
    View: CompareView,
    purpose: "See each of a model's answers beside its reference and its video.",
  },
};
const CHOOSE: Record<Kind, string> = {
  recordings: "Choose a recording",
  sets: "Choose a question set",
  runs: "Choose a run",
};

/** `#TAB?KIND=PATH`, with a path for each kind that has been chosen, so that a tab is found as it was left. */
function useRoute(): { name: string; chosen: Partial<Record<Kind, string>> } {
  const [hash, setHash] = useState(location.hash);
  useLayoutEffect(() => addEventListener("hashchange", () => setHash(location.hash)), []);
  const [name = "", query] = hash.slice(1).split("?");
  return { name: Object.hasOwn(TABS, name) ? name : "ask", chosen: Object.fromEntries(new URLSearchParams(query)) };
}

function ThemeSwitch(): VNode {
  const [theme, setTheme] = useLocalStorage("theme");
  const isDark = (): boolean => (theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches);
  useLayoutEffect(() => void (document.documentElement.style.colorScheme = theme), [theme]);
  return (
    <button
      type="button"
      class="quiet"
      aria-label="Switch the theme"
      onClick={() => setTheme(isDark() ? "light" : "dark")}
    >
      Theme
    </button>
  );
}

function Studio({ refused }: { refused?: Failure }): VNode {
  const [{ name, chosen }, status] = [useRoute(), useLoad<Status>("api/status")];
  const { title, kind, View, purpose } = TABS[name]!;
  const [path, signedIn] = [chosen[kind], useSession()];
  useEffect(() => void (document.title = `${title} · Surgkit Studio`), [title]);
  return (
    <>
      <header>
        <h1>
          Surgkit <span>Studio</span>
        </h1>
        <nav aria-label="Views">
          {Object.entries(TABS).map(([own, tab]) => (
            <a href={address(`#${own}`, chosen)} aria-current={own === name ? "page" : undefined}>
              {tab.title}
            </a>
          ))}
        </nav>
        <p class="caution">Research software, not a medical device</p>
        <ThemeSwitch />
      </header>
      {signedIn && status.value && (
        <Sidebar
          key={kind}
          kind={kind}
          folder={status.value.folder}
          current={path}
          linkTo={(own) => address(`#${name}`, { ...chosen, [kind]: own })}
        />
      )}
      <main>
        {!signedIn && <SignIn refused={refused} />}
        {/* It is only hidden, so that what was typed outlasts a restart. */}
        <div class="view" hidden={!signedIn}>
          <Await loaded={status} label="Connecting">
            {(value) =>
              path ? (
                <View key={`${name} ${path}`} path={path} status={value} />
              ) : (
                <Empty title={CHOOSE[kind]}>{purpose}</Empty>
              )
            }
          </Await>
        </div>
      </main>
    </>
  );
}

render(<Studio refused={await signInByAddress()} />, document.body);
