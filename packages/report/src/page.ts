import { createHash } from "node:crypto";
import { writeAtomically } from "@surgkit/base/internal";
import { TABLE_STYLE } from "./document/to-html.js";
import { Html, html } from "./html.js";

export interface Page {
  title: string;
  subtitle?: string;
  body: Html;
  /** More CSS, from the program and never from a user. It may use --page, --card, --text, --muted and --accent. */
  style?: string;
  /** The one script that the page may run, from the program and never from a user. It may play videos that lie near the page. */
  script?: string;
}

const STYLE = `
:root { color-scheme: light dark; --page: #f5f6f8; --card: #fff; --text: #1a2029; --muted: #5b6573; --line: #dde1e7;
  --accent: #0b7285; --warning: #fff4d6 }
@media (prefers-color-scheme: dark) { :root { --page: #11151a; --card: #1a2028; --text: #e6eaef; --muted: #9aa5b3;
  --line: #333d49; --accent: #4cc9dc; --warning: #3b3216 } }
body { max-width: 72rem; margin: 0 auto; padding: 1.5rem 1rem; background: var(--page); color: var(--text);
  font: 16px/1.5 system-ui, sans-serif; font-variant-numeric: tabular-nums }
h1, h2, dd { margin: 0; overflow-wrap: anywhere }
h1 { font-size: 1.25rem }
h2 { font-size: 1.5rem; line-height: 1.25 }
h3 { margin: 1.6rem 0 .7rem; font-size: 1rem }
header p { margin: 0 }
section { margin: 1.2rem 0; padding: 1.5rem; background: var(--card); border: 1px solid var(--line); border-radius: 10px }
.muted, dl, footer { color: var(--muted); font-size: .9rem }
.notice { margin: .5rem 0; padding: .5rem .8rem; border-radius: 6px; background: var(--warning); font-size: .9rem }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 0 1rem; margin: 1.6rem 0 0 }
dt { font-weight: 600 }
.chart { overflow-x: auto }
.chart svg { display: block; min-width: 44rem; font-size: 12px; fill: var(--muted) }
.chart line { stroke: var(--line) }
.chart rect { opacity: .5 }
.chart .marked, .chart .marked rect { fill: var(--accent); opacity: 1; font-weight: 700 }`;

/** The page can run no other script and reach no other site, whatever ends up in it. */
function policyFor(script: string): string {
  const policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";
  const hash = createHash("sha256").update(script).digest("base64");
  return script ? `${policy}; media-src 'self' file:; script-src 'sha256-${hash}'` : policy;
}

/** Writes one HTML file that needs no network, and no other file but a video that it plays. It appears whole or not at all. */
export function writePage(path: string, { title, subtitle = "", body, style = "", script = "" }: Page): Promise<void> {
  const page = html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <meta http-equiv="Content-Security-Policy" content="${policyFor(script)}" />
        <title>${title}</title>
        ${new Html(`<style>${STYLE}${TABLE_STYLE}${style}</style>`)}
      </head>
      <body>
        <header>
          <h1>${title}</h1>
          <p class="muted">${subtitle}</p>
        </header>
        <main>${body}</main>
        <footer>Made with Surgkit: research software, not a medical device.</footer>
        ${new Html(script && `<script>${script}</script>`)}
      </body>
    </html>`;
  return writeAtomically(path, page.toString());
}
