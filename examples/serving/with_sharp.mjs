// ResNet's preprocessing with sharp's defaults.
import sharp from "sharp";
import { CROP, toTensor } from "./tensor.mjs";

export async function preprocess(file) {
  const resizing = sharp(file).removeAlpha().resize(256, 256, { fit: "outside" });
  const { data, info } = await resizing.raw().toBuffer({ resolveWithObject: true });
  const top = Math.floor((info.height - CROP) / 2);
  const left = Math.floor((info.width - CROP) / 2);
  return toTensor(await sharp(data, { raw: info }).extract({ top, left, height: CROP, width: CROP }).raw().toBuffer());
}
