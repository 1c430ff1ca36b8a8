// Uses the port in the current folder as a camera loop does:  node planned.mjs CHECK HEIGHT WIDTH [CHANNELS OUT_H OUT_W]
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [check, ...lengths] = process.argv.slice(2);
const [height, width, channels = 3] = lengths.map(Number);
const port = await import(pathToFileURL(lengths.length > 2 ? "resize.mjs" : "preprocess.mjs"));
const plan = new (port.ResizePlan ?? port.PreprocessPlan)(...lengths.map(Number));
const dst = new globalThis[process.env.VALUES](plan.length);
const pixels = readFileSync(0); // RGBA

// The pixels in this format, at an odd place in their buffer, with noise between the rows and nothing after the last.
function imageIn(format, gap) {
  const stride = width * format.length + gap;
  const data = new Uint8ClampedArray(height * stride - gap + 1).map((_, k) => (k * 89) % 256).subarray(1);
  for (let k = 0; k < height * width; k++) {
    const place = Math.floor(k / width) * stride + (k % width) * format.length;
    [...format].forEach((colour, c) => (data[place + c] = pixels[4 * k + "rgba".indexOf(colour)]));
  }
  return { data, height, width, ...(gap && { stride }), ...(format !== "rgba" && { format }) };
}

if (check === "formats") {
  for (const format of ["rgb", "bgr", "rgba", "bgra"].filter((each) => each.length >= channels)) {
    for (const gap of [0, 1, 7]) process.stdout.write(Buffer.from(plan.run(imageIn(format, gap), dst.fill(9)).slice().buffer));
  }
}

if (check === "refusals") {
  const good = imageIn("rgba", 5);
  const changes = [{ data: [] }, { height: height - 1 }, { width: width + 1 }, { format: "argb" }, { stride: 4 * width - 1 }];
  changes.push({ stride: 2 ** 31 }, { stride: good.stride - 0.5 }, { data: good.data.subarray(1) });
  const calls = [...changes.map((each) => [{ ...good, ...each }, dst]), [null, dst], [good, []], [good, dst.subarray(1)]];
  dst.fill(7);
  for (const each of calls) {
    try {
      plan.run(...each);
    } catch (error) {
      if (dst.every((value) => value === 7)) console.log(String(error));
    }
  }
}

// The bytes that a run allocates once it is compiled. It is the median of the last tries.
if (check === "allocated") {
  const [image, runs] = [imageIn("rgba", 0), 200];
  const tries = Array.from({ length: 40 }, () => {
    const before = process.memoryUsage();
    for (let k = 0; k < runs; k++) plan.run(image, dst);
    const after = process.memoryUsage();
    return Math.abs(after.heapUsed + after.arrayBuffers - before.heapUsed - before.arrayBuffers) / runs;
  });
  console.log(tries.slice(-9).sort((a, b) => a - b)[4]);
}
