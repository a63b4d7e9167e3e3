// What a page costs: how long its main thread stalls, and how much is copied between it and its workers.
import { summarise } from "./compare.js";

/** Runs `work`, and gives the milliseconds between the page's frames meanwhile. */
export async function frameGapsDuring(page, work) {
  const watch = await page.evaluateHandle(() => {
    const state = { times: [performance.now()], ended: false };
    const onFrame = () => state.ended || (state.times.push(performance.now()), requestAnimationFrame(onFrame));
    requestAnimationFrame(onFrame);
    return state;
  });
  await work();
  const times = await watch.evaluate((state) => ((state.ended = true), [...state.times, performance.now()]));
  return summarise(times.slice(1).map((time, at) => time - times[at]));
}

export const describeGaps = ({ median, high }) =>
  `frames every ${median.toFixed(0)} ms; the longest stall ${high.toFixed(0)} ms`;

/**
 * Gives a function that tells how many bytes the page has sent to and got from its workers since the last call. A
 * character counts as 1 and any other value as 8. A Blob is not copied, so it counts as one value.
 */
export async function meterMessages(page) {
  const meter = await page.evaluateHandle(() => {
    const copied = { bytes: 0 };
    const sizeOf = (value) => {
      if (typeof value === "string") return value.length;
      if (ArrayBuffer.isView(value)) return value.byteLength;
      return Object.values(value ?? {}).reduce((sum, each) => sum + sizeOf(each), 8);
    };
    const count = ({ data }) => (copied.bytes += sizeOf(data));
    const { postMessage } = Worker.prototype;
    Worker.prototype.postMessage = function (data, ...rest) {
      this.addEventListener("message", count);
      count({ data });
      postMessage.call(this, data, ...rest);
    };
    return copied;
  });
  return () =>
    meter.evaluate((copied) => {
      const { bytes } = copied;
      copied.bytes = 0;
      return bytes;
    });
}
