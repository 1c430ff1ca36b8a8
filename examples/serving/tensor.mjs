// The last step of ResNet's preprocessing, for Node.js and for a browser.
export const CROP = 224;
const MEAN = [0.485, 0.456, 0.406];
const STD = [0.229, 0.224, 0.225];

/** Normalised floats with the channels first, from the RGB or RGBA bytes of a crop. */
export function toTensor(bytes) {
  const pixels = CROP * CROP;
  const channels = bytes.length / pixels;
  const tensor = new Float32Array(3 * pixels);
  for (let channel = 0; channel < 3; channel++) {
    for (let pixel = 0; pixel < pixels; pixel++) {
      tensor[channel * pixels + pixel] = (bytes[pixel * channels + channel] / 255 - MEAN[channel]) / STD[channel];
    }
  }
  return tensor;
}
