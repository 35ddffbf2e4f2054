import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../../workspace.js";

const tracked = (...patterns) =>
  execFileSync("git", ["ls-files", "-co", "--exclude-standard", ...patterns], { cwd: ROOT, encoding: "utf8" })
    .split("\n")
    .filter((file) => file && existsSync(join(ROOT, file)));

const prose = (file) => readFileSync(join(ROOT, file), "utf8").replace(/^ *```[^]*?^ *```/gm, "");

/** The anchors that GitHub gives a page: its own ids, and its headings, of which repeated ones are numbered. */
function anchorsOf(file) {
  const text = prose(file);
  const slugs = [...text.matchAll(/^#+ (.+)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, "")
      .replaceAll(" ", "-"),
  );
  const numbered = slugs.map((slug, i) => {
    const earlier = slugs.slice(0, i).filter((other) => other === slug).length;
    return earlier > 0 ? `${slug}-${earlier}` : slug;
  });
  return new Set([...numbered, ...[...text.matchAll(/<a id="(.+?)"/g)].map(([, id]) => id)]);
}

const pages = tracked("*.md");
const anchors = new Map(pages.map((file) => [file, anchorsOf(file)]));

function resolves(file, anchor) {
  return anchor ? anchors.get(file)?.has(anchor) : existsSync(join(ROOT, file));
}

test("every relative link in hand-written Markdown leads to a file, and to an anchor in it", () => {
  // TypeDoc numbers an anchor wrongly where a type and a member have one name, which no edit of ours would mend.
  const written = pages.filter((page) => !page.startsWith("docs/api/"));
  const broken = written.flatMap((page) =>
    [...prose(page).matchAll(/\]\((?!\w+:)([^)#\s]*)(?:#([^)\s]+))?\)/g)]
      .filter(([, path, anchor]) => !resolves(path ? join(dirname(page), path) : page, anchor))
      .map(([link]) => `${page}: ${link}`),
  );
  expect(broken).toEqual([]);
});

test("every page of the docs that a comment, message or README names exists", () => {
  const broken = tracked("*.md", "*.ts", "*.sh").flatMap((file) =>
    [...readFileSync(join(ROOT, file), "utf8").matchAll(/(?<![\w/])(docs\/[\w/-]+\.md)(?:#([\w-]+))?/g)]
      .filter(([, path, anchor]) => !resolves(path, anchor))
      .map(([mention]) => `${file}: ${mention}`),
  );
  expect(broken).toEqual([]);
});
