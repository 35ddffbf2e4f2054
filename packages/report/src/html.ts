import { htmlEscape } from "escape-goat";

/** Markup that is safe to put in a page. Only the `html` tag makes it. */
export class Html {
  readonly #markup: string;

  /** @internal */
  constructor(markup: string) {
    this.#markup = markup;
  }

  toString(): string {
    return this.#markup;
  }
}

export type Content = Html | string | number | readonly Content[];

function render(content: Content): string {
  if (content instanceof Html) return content.toString();
  return typeof content === "object" ? content.map(render).join("") : htmlEscape(String(content));
}

/** A template tag that keeps its values as text, between tags and inside quoted attributes. */
export function html(markup: TemplateStringsArray, ...values: Content[]): Html {
  return new Html(markup.reduce((page, piece, i) => page + render(values[i - 1]!) + piece));
}

/** A coordinate, as an SVG attribute holds it. */
export const at = (coordinate: number): string => coordinate.toFixed(1);
