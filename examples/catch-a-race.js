// A unit test that finds a race with no GPU. Name it *.test.js in your own project, and run it with vitest.
import { simulate } from "memtwin";
import "memtwin/testing/vitest";
import { expect, test } from "vitest";

/**
 * The code under test: it sends batches through one staging buffer.
 * @param {import("memtwin").Device} device
 * @param {Float32Array[]} batches
 * @param {{ waits: boolean }} options
 */
function sendBatches(device, batches, { waits }) {
  const staging = device.pinned("f32", 2, { name: "staging" });
  const sent = device.empty("f32", 2 * batches.length);
  batches.forEach((batch, index) => {
    if (waits) device.stream.synchronize();
    staging.write((floats) => floats.set(batch));
    sent.view(2 * index, 2).copyFrom(staging);
  });
  return [...sent.download()];
}

const BATCHES = [Float32Array.of(1, 2), Float32Array.of(3, 4)];

test("refilling the staging buffer during its upload is a race", () => {
  const device = simulate({ findings: "collect", record: true });
  sendBatches(device, BATCHES, { waits: false });
  expect(device).toHaveFinding("race");
});

test("waiting for the upload first has no finding", () => {
  const device = simulate({ findings: "collect", record: true });
  expect(sendBatches(device, BATCHES, { waits: true })).toEqual([1, 2, 3, 4]);
  expect(device).toHaveNoFindings();
});
