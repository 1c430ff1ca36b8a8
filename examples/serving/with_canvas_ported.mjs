// The canvas only reads the pixels. The rest is what `resizecheck port --to javascript --out port` wrote.
import { PreprocessPlan } from "./port/preprocess.mjs";

export function preprocess(bitmap) {
  const context = new OffscreenCanvas(bitmap.width, bitmap.height).getContext("2d", { willReadFrequently: true });
  context.drawImage(bitmap, 0, 0);
  const plan = new PreprocessPlan(bitmap.height, bitmap.width);
  const tensor = new Float32Array(plan.length);
  plan.run(context.getImageData(0, 0, bitmap.width, bitmap.height), tensor);
  return tensor;
}
