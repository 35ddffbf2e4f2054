import { html, type Content, type Html } from "./html.js";

/** A picture that is stored inside the page. */
export function image(bytes: Uint8Array, format: "jpeg" | "png", description: string): Html {
  return html`<img src="data:image/${format};base64,${Buffer.from(bytes).toString("base64")}" alt="${description}" />`;
}

/** Warnings that a reader should not miss. */
export function notices(messages: readonly string[]): Html {
  return html`${messages.map((message) => html`<p class="notice">${message}</p>`)}`;
}

/** Named values, in small print. */
export function facts(values: Record<string, Content>): Html {
  const rows = Object.entries(values).map(
    ([name, value]) =>
      html`<dt>${name}</dt>
        <dd>${value}</dd>`,
  );
  return html`<dl>${rows}</dl>`;
}
