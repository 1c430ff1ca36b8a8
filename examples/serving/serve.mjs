// Keeps a module's `preprocess(file)` running: node serve.mjs with_sharp.mjs
// Each line that comes in has two paths. The floats go to the second, and one line answers.
import { writeFile } from "node:fs/promises";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const { preprocess } = await import(pathToFileURL(process.argv[2]));

for await (const line of createInterface({ input: process.stdin })) {
  const [input, output] = line.split(line.includes("\t") ? "\t" : " ");
  await writeFile(output, await preprocess(input));
  console.log("done");
}
