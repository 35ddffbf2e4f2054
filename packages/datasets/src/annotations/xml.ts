import { readFile, stat } from "node:fs/promises";
import { parseXml, XmlElement, XmlError } from "@rgrove/parse-xml";
import { badData, explainReading, formatBytes, type Origin } from "@surgkit/base/internal";
import { countBelow } from "@surgkit/video/internal";
import { quoted } from "../tables/cells.js";

const MAX_BYTES = 32e6;

/** An element, which knows its place in its file. */
export class Element {
  constructor(
    private readonly node: XmlElement,
    private readonly source: { file: string; lineEnds: Float64Array },
  ) {}

  get origin(): Origin {
    return { file: this.source.file, line: countBelow(this.source.lineEnds, this.node.start) + 1 };
  }

  /** Its own text, without that of the elements in it. */
  get text(): string {
    return this.node.children
      .map((child) => (child instanceof XmlElement || !("text" in child) ? "" : child.text))
      .join("")
      .trim();
  }

  /** The elements at a path of names below it. */
  all(...names: string[]): Element[] {
    let nodes = [this.node];
    for (const name of names)
      nodes = nodes.flatMap(({ children }) =>
        children.filter((child): child is XmlElement => child instanceof XmlElement && child.name === name),
      );
    return nodes.map((node) => new Element(node, this.source));
  }

  /** The elements of a name at any depth below it. */
  anywhere(name: string): Element[] {
    const nodes = [this.node];
    for (const { children } of nodes) for (const child of children) if (child instanceof XmlElement) nodes.push(child);
    return nodes.filter((node) => node.name === name).map((node) => new Element(node, this.source));
  }

  /** Undefined if it is absent or blank. */
  optional(attribute: string): string | undefined {
    return this.node.attributes[attribute]?.trim() || undefined;
  }

  required(attribute: string): string {
    const text = this.optional(attribute);
    if (text === undefined) throw this.error(`has no ${attribute}`);
    return text;
  }

  number(attribute: string): number {
    const text = this.required(attribute);
    if (Number.isFinite(Number(text))) return Number(text);
    throw this.error(`has the ${attribute} ${quoted(text)}, which is not a number`);
  }

  error(problem: string): Error {
    return badData(
      this.origin,
      `<${this.node.name}> ${problem}.`,
      "Correct it, or save the file again from its program.",
    );
  }
}

/** As its byte order mark or its declaration says. Anvil writes several. */
function encodingOf(bytes: Buffer): string {
  const start = bytes.toString("latin1", 0, 200);
  if (start.startsWith("\xff\xfe")) return "utf-16le";
  if (start.startsWith("\xfe\xff")) return "utf-16be";
  const declared = /^<\?xml[^>]*encoding\s*=\s*["']([\w-]+)/.exec(start)?.[1];
  return declared && /^(iso-8859-([1-9]|1[0345])|windows-125[0-8])$/i.test(declared) ? declared : "utf-8";
}

/** The parser reads no document type, so it expands no entity but XML's own five, and opens nothing that a file names. */
export async function readXml(file: string, root: string, kind: string): Promise<Element> {
  const remedy = `Give ${kind}, as its program saved it.`;
  try {
    const { size } = await stat(file);
    if (size > MAX_BYTES)
      throw badData(
        { file },
        `It is ${formatBytes(size)}, and ${kind} may be ${formatBytes(MAX_BYTES)}.`,
        "Divide it.",
      );
    const bytes = await readFile(file);
    const text = new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes).replace(/\r\n?/g, "\n");
    // A blank line before the declaration is not XML, but editors and scripts leave one.
    const node = parseXml(text.replace(/^(\s+)(<\?xml[^>]*>)/, "$2$1"), { includeOffsets: true }).root!;
    if (node.name !== root)
      throw badData({ file }, `It starts with <${node.name.slice(0, 60)}>, not <${root}>.`, remedy);
    return new Element(node, { file, lineEnds: Float64Array.from(text.matchAll(/\n/g), ({ index }) => index) });
  } catch (error) {
    if (error instanceof RangeError) throw badData({ file }, "Its elements are nested too deeply.", remedy);
    if (!(error instanceof XmlError)) throw explainReading(error, file);
    const reason = error.message.split(" (line ", 1)[0]!.slice(0, 120);
    throw badData({ file, line: error.line }, `It is not well-formed XML (${reason}).`, remedy, error);
  }
}
