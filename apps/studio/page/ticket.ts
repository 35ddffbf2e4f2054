import { post } from "./api.js";

/** An address that works once. */
export const takeTicket = async (url: string, body: object = {}): Promise<string> =>
  (await post<{ url: string }>(url, body)).url;

/** For a file too large to hold in memory. The browser fetches it by itself, and the studio can cut that off. */
export async function downloadByTicket(url: string, body?: object): Promise<void> {
  Object.assign(document.createElement("a"), { href: await takeTicket(url, body), download: "" }).click();
}
