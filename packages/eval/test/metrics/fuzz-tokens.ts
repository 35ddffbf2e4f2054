// `npx tsx fuzz-tokens.ts PYTHON [SEED] [TEXT_FILE…]` compares our tokenizers with the references, on random texts or on
// the files' paragraphs. It needs what fixtures/references.py does, so it is no part of the tests.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { TOKENIZERS } from "./tokenizers.js";

const [python = "python3", seed = "0", ...files] = process.argv.slice(2);

const pieces = (list: string) => fc.constantFrom(...list.split(/\s+/));
const word =
  pieces(`the The duct Hook clip is It it not No no A B I x e.g i.e vs Dr Fig etc mg mm U.S a.m al Inc can cannot
  gonna don't isn’t it's Calot’s we'll they're I'd o'clock O'Neil surgeons' naïve µm CO2 T1 5mm 3D pre-op and/or mg/kg
  cystic_duct R&D 1 2 12 345 2024 0.5 1,000 3:45 1/2 10-15 1990s 1st www.a.org https://a.org/b?c=1 a@b.org clip.png`);
const mark =
  pieces(`. . . , , : ; ? ! ( ) [ ] { } " ' “ ” ‘ ’ - -- – — … ... * ** _ __ \` \`\`\` # ## | --- / \\ % $ € £ ° ± × ≥ < >
  = + ~ ^ & &amp; @ • → ✓ 😀 ² ½ <b> </b> <br/>`);
const gap = fc.constantFrom(" ", " ", " ", " ", "", "", "\n", "\n\n", "  ", "\t", "\xa0");
const texts =
  files.length > 0
    ? files.flatMap((file) => readFileSync(file, "utf8").split(/\n\s*\n/))
    : fc
        .sample(fc.array(fc.tuple(fc.oneof(word, word, mark), gap), { maxLength: 8 }), { seed: +seed, numRuns: 20_000 })
        .map((parts) => parts.flat().join(""));

const script = join(import.meta.dirname, "fixtures/make_tokens.py");
const output = execFileSync(python, ["-B", script], {
  input: JSON.stringify(texts),
  maxBuffer: 2 ** 30,
  stdio: "pipe",
});
const expected = JSON.parse(output.toString()) as Record<string, string>[];
for (const [name, tokenize] of Object.entries(TOKENIZERS)) {
  const wrong = expected.filter((row) => tokenize(row.text!).join(" ") !== row[name]);
  console.log(`${name}: ${wrong.length} of ${texts.length} texts differ`);
  for (const row of wrong.sort((a, b) => a.text!.length - b.text!.length).slice(0, 30))
    console.log(" ", JSON.stringify([row.text, row[name], tokenize(row.text!).join(" ")]));
}
