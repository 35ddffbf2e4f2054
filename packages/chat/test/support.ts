import { readdirSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { createChat } from "../src/index.js";

export const ask = (content) => ({ messages: [{ role: "user", content }] });
export const scored = z.object({ score: z.int().min(0).max(100) });
export const client = ({ baseUrl }, options = {}) => createChat({ baseUrl, model: "mock", cache: false, ...options });
export const busy = (status = 429, wait = "0") => ({ status, headers: { "retry-after": wait } });

export const filesIn = (folder) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".json"))
    .map((name) => join(folder, name));
