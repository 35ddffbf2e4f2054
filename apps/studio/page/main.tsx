import "./styles/base.css";
import "./styles/layout.css";
import "./styles/parts.css";
import "./styles/jobs.css";
import "./styles/player.css";
import "./styles/timeline.css";
import { QueryClientProvider } from "@tanstack/preact-query";
import { render, type VNode } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import type { Kind, Status } from "../src/schemas.js";
import type { Failure } from "./api.js";
import { JobTray } from "./board/tray.js";
import { Chooser } from "./chooser.js";
import { queries, useLoad, useSession } from "./hooks.js";
import { FailedSaves } from "./outbox.js";
import { Await, Empty } from "./parts.js";
import { PersonSwitch } from "./person.js";
import { linkTo, useParam, useView } from "./route.js";
import { SignIn, signInByAddress } from "./sign-in.js";
import { enterStudy, useLocalStorage } from "./storage.js";
import { VIEWS } from "./views.js";

const CHOOSE: Record<Kind, string> = {
  recordings: "Choose an operation",
  sets: "Choose a question set",
  runs: "Choose a run",
};

/** The player's twenty controls all have keys of their own. */
const skipPlayer = (): void => document.querySelector<HTMLElement>(".panel :is(button, input):enabled")?.focus();

function ThemeSwitch(): VNode {
  const [theme, setTheme] = useLocalStorage("theme");
  const isDark = (): boolean => (theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches);
  useLayoutEffect(() => void (document.documentElement.style.colorScheme = theme), [theme]);
  return (
    <button
      type="button"
      class="quiet"
      aria-label="Switch the theme"
      title="Switch the theme"
      onClick={() => setTheme(isDark() ? "light" : "dark")}
    >
      <svg viewBox="0 0 16 16" aria-hidden="true">
        <path fill-rule="evenodd" d="M8 1a7 7 0 000 14A7 7 0 008 1zm0 1.5a5.5 5.5 0 010 11z" />
      </svg>
    </button>
  );
}

function ViewLinks({ current }: { current: string }): VNode {
  // The links carry these along.
  for (const name of ["recordings", "sets", "runs", "t", "zoom"]) useParam(name);
  return (
    <nav aria-label="Views">
      {Object.entries(VIEWS).map(([name, { title }]) => (
        <a href={linkTo(name)} aria-current={name === current ? "page" : undefined}>
          {title}
        </a>
      ))}
    </nav>
  );
}

function Studio({ refused }: { refused?: Failure }): VNode {
  const [given, signedIn, loaded] = [useView(), useSession(), useLoad<Status>("api/status")];
  const name = Object.hasOwn(VIEWS, given) ? given : "home";
  const { title, needs, View } = VIEWS[name]!;
  const [path] = useParam(needs?.kind ?? "");
  // A view stays through a lost server, with all that was typed in it.
  const known = useRef<Status | undefined>(undefined);
  const status = (known.current = loaded.value ?? known.current);
  if (status) enterStudy(status.study);
  useEffect(() => void (document.title = `${title} · Surgkit Studio`), [title]);
  // After a link in the header or the list, the keys are the view's, unless it has taken the focus itself.
  const main = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    if (status && document.activeElement?.matches("body, header *, .chooser *")) main.current!.focus();
  }, [name, path]);
  return (
    <>
      <header>
        <button type="button" class="skip" onClick={() => main.current!.focus()}>
          Skip to the content
        </button>
        <h1>
          Surgkit <span>Studio</span>
        </h1>
        <ViewLinks current={name} />
        <p class="caution">Research software, not a medical device</p>
        {signedIn && status && <JobTray />}
        <PersonSwitch />
        <ThemeSwitch />
        <div class="alerts">{status && <FailedSaves key={status.study} />}</div>
      </header>
      {signedIn && status && needs && (
        <Chooser key={needs.kind} kind={needs.kind} view={name} folder={status.folder} path={path} />
      )}
      <main ref={main} tabIndex={-1} data-view={name}>
        <button type="button" class="skip to-panel" onClick={skipPlayer}>
          Skip the player
        </button>
        {!signedIn && <SignIn refused={refused} />}
        {/* It is only hidden, so that what was typed outlasts a restart. */}
        <div class="view" hidden={!signedIn}>
          <Await loaded={status ? { ...loaded, value: status, failure: undefined } : loaded} label="Connecting">
            {(value) =>
              needs && !path ? (
                <Empty title={CHOOSE[needs.kind]}>{needs.purpose}</Empty>
              ) : (
                <View key={`${value.study} ${name} ${path}`} path={path} status={value} />
              )
            }
          </Await>
        </div>
      </main>
    </>
  );
}

render(
  <QueryClientProvider client={queries}>
    <Studio refused={await signInByAddress()} />
  </QueryClientProvider>,
  document.body,
);
