import { readSnapshot } from "../../src/formats/index.js";

export const MIB = 2 ** 20;

export const snapshotFrom = (value) => readSnapshot(new TextEncoder().encode(JSON.stringify(value)));

export async function* inChunks(bytes, chunkBytes) {
  for (let at = 0; at < bytes.length; at += chunkBytes) yield bytes.subarray(at, at + chunkBytes);
}

export function countersOf({ peakRequestedBytes, peakAllocatedBytes, peakReservedBytes, allocations, retries, ooms }) {
  return { peakRequestedBytes, peakAllocatedBytes, peakReservedBytes, allocations, retries, ooms };
}

export const sum = (numbers) => [...numbers].reduce((total, each) => total + each, 0);
export const highest = (numbers) => numbers.reduce((most, each) => Math.max(most, each), 0);
export const warningKinds = ({ warnings }) => warnings.map(({ kind }) => kind);
