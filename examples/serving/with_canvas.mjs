// ResNet's preprocessing on a browser's canvas, which cuts off what is drawn beyond it.
import { CROP, toTensor } from "./tensor.mjs";

export function preprocess(bitmap) {
  const scale = 256 / Math.min(bitmap.height, bitmap.width);
  const [height, width] = [bitmap.height, bitmap.width].map((length) => Math.round(length * scale));
  const context = new OffscreenCanvas(CROP, CROP).getContext("2d", { willReadFrequently: true });
  context.drawImage(bitmap, -Math.floor((width - CROP) / 2), -Math.floor((height - CROP) / 2), width, height);
  return toTensor(context.getImageData(0, 0, CROP, CROP).data);
}
