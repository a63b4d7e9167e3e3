// scripts/pytorch-allocator/record-settings.js made the table, with PyTorch's own parsers.
import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { InputError, parseAllocatorSettings } from "../../src/index.js";
import { formatAllocatorSettings, oldestReading } from "../../src/pytorch/model/settings.js";
import { parseTorchVersion } from "../../src/pytorch/model/versions.js";
import { MIB } from "../support/snapshots.js";

const ROWS = readFileSync(new URL("../fixtures/pytorch-settings/verdicts.jsonl", import.meta.url), "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line))
  .map(({ config, readings }) => ({
    config,
    readings: Object.entries(readings).flatMap(([releases, reading]) =>
      releases.split(" ").map((torch) => [torch, reading && settingsOf(reading)]),
    ),
  }));

function settingsOf([split, rounding, segment, collectionThreshold, expandable, fraction, divisions]) {
  // memtwin clamps sizes to 2^50 bytes, where PyTorch clamps them to 2^64.
  const bytes = (megabytes) => Math.min(megabytes * MIB, 2 ** 50);
  return {
    maxSplitBytes: split === 0 ? Infinity : bytes(split),
    maxNonSplitRoundingBytes: bytes(rounding),
    largeSegmentBytes: bytes(segment),
    collectionThreshold,
    expandable: expandable === 1,
    divisions,
    ...(fraction < 1 && { memoryFraction: fraction }),
  };
}

function readingOf(config, options) {
  try {
    return parseAllocatorSettings(config, options);
  } catch (error) {
    if (error instanceof InputError) return null;
    throw error;
  }
}

describe("PyTorch's own verdicts on settings", () => {
  it.each(ROWS)("hold for $config", ({ config, readings }) => {
    expect(readings.map(([torch]) => [torch, readingOf(config, { torch })])).toEqual(readings);
  });

  it("hold with no release given, which accepts what any does", () => {
    for (const { config, readings } of ROWS) {
      const accepted = readings.filter(([, settings]) => settings);
      if (accepted.length === 0) continue;
      expect(readingOf(config), config).toEqual(accepted.at(-1)[1]);
      expect(oldestReading(config), config).toBeLessThanOrEqual(parseTorchVersion(accepted[0][0]));
    }
  });

  it("survive being written out, for the same release and for the newest", () => {
    for (const [torch, settings] of ROWS.flatMap(({ readings }) => readings).filter(([, settings]) => settings)) {
      const written = formatAllocatorSettings(settings);
      expect([readingOf(written, { torch }), readingOf(written)], written).toEqual([settings, settings]);
    }
  });
});
