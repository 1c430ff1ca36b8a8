// As close to training as sharp's own resize gets: torchvision's size, its crop, and a bilinear kernel.
import sharp from "sharp";
import { CROP, toTensor } from "./tensor.mjs";

/** Half of the margin, with a half rounded to the even number, as Python's round does. */
function start(length) {
  const margin = length - CROP;
  return Math.floor(margin / 2) + (margin % 4 === 3 ? 1 : 0);
}

export async function preprocess(file) {
  const image = sharp(file).removeAlpha();
  const given = await image.metadata();
  const shorter = Math.min(given.height, given.width);
  const [height, width] = [given.height, given.width].map((length) => Math.floor((256 * length) / shorter));
  image.resize(width, height, { fit: "fill", kernel: "linear" });
  image.extract({ top: start(height), left: start(width), height: CROP, width: CROP });
  return toTensor(await image.raw().toBuffer());
}
