import { readFileSync } from "node:fs";
import { join } from "node:path";
import { barChart, facts, html, image, notices, writePage } from "@surgkit/report";
import { titledChart } from "@surgkit/report/internal";
import fc from "fast-check";
import { expect, test } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";

const scratch = scratchFolders();

test("values stay text, and markup nests", () => {
  const items = ["<b>", "a & b"].map((item) => html`<li>${item}</li>`);
  expect(
    String(
      html`<ul title="${`"'`}">
        ${items}${3}
      </ul>`,
    ).replace(/\s*\n\s*/g, ""),
  ).toBe('<ul title="&quot;&#39;"><li>&lt;b&gt;</li><li>a &amp; b</li>3</ul>');
});

test("no text, wherever it goes, changes the structure of a page", async () => {
  const path = join(scratch(), "page.html");
  const structure = async (text) => {
    const chart = barChart({ title: text, bars: [{ x: 0, y: 1, label: text }], formatX: () => text });
    const body = html`${notices([text])}${facts({ [text]: text })}${image(Uint8Array.of(1), "png", text)}${chart}`;
    await writePage(path, { title: text, subtitle: text, body });
    return readFileSync(path, "utf8").replace(/[^<>"']/g, "");
  };
  const plain = await structure("plain");
  const texts = fc.string({ unit: fc.constantFrom("<", ">", '"', "'", "&", "</title>", "<script>", "a") });
  await fc.assert(
    fc.asyncProperty(texts, async (text) => (await structure(text)) === plain),
    { numRuns: 30 },
  );
});

test("bars rise and fall from the mean in proportion", () => {
  const chart = String(barChart({ title: "", bars: [-1, 5, 5].map((y, x) => ({ x, y })) }));
  const [low, high] = [...chart.matchAll(/<rect[^>]*?y="([\d.]+)"[^>]*?height="([\d.]+)"/g)].map(([, y, height]) => [
    +y,
    +height,
  ]);
  expect(low[1] / high[1]).toBeCloseTo(2, 1);
  expect(high[0] + high[1]).toBeCloseTo(low[0], 0);
});

test.each([[[]], [[3]], [[2, 2, 2]]])("a chart of %j has only finite coordinates", (values) => {
  const chart = String(barChart({ title: "", bars: values.map((y, x) => ({ x, y })) }));
  expect(chart).not.toMatch(/NaN|Infinity/);
  expect(chart.split("<rect").length - 1).toBe(values.length);
});

test("a titled chart is left out where no series has a point", () => {
  const chart = (y) => titledChart("A note.", { title: "Loss", series: [{ name: "Training", points: [{ x: 1, y }] }] });
  expect(String(chart(2))).toMatch(/<h3>Loss<\/h3>\s*<p class="muted">A note.<\/p>\s*<div class="chart">/);
  expect(chart(NaN)).toBe("");
});
