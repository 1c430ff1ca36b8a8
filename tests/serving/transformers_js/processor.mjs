// The image processor of transformers.js, from the preprocessor_config.json beside this file.
import { AutoImageProcessor, RawImage, env } from "@huggingface/transformers";
import { fileURLToPath } from "node:url";

env.allowRemoteModels = false;
const processor = await AutoImageProcessor.from_pretrained(fileURLToPath(new URL(".", import.meta.url)));

export async function preprocess(file) {
  const { pixel_values } = await processor(await RawImage.read(file));
  return pixel_values.data;
}
