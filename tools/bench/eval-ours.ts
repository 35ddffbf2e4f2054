// What eval.py does, in a process of its own so that its memory can be measured.
import { readFileSync } from "node:fs";
import { scoreOverlap, type AnswerPair } from "@surgkit/eval";

const { metrics } = await scoreOverlap(JSON.parse(readFileSync(process.argv[2]!, "utf8")) as AnswerPair[]);
console.log(JSON.stringify(metrics));
