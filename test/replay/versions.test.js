import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { settingsVariable } from "../../src/pytorch/model/settings.js";
import { KNOWN_VERSIONS, parseTorchVersion } from "../../src/pytorch/model/versions.js";
import { MIB, snapshotFrom } from "../support/snapshots.js";
import { readTrace } from "../support/traces.js";

/** Each is from that release's own allocator, by way of scripts/pytorch-allocator. */
const fixture = (name) =>
  JSON.parse(readFileSync(new URL(`../fixtures/pytorch-settings/${name}.json`, import.meta.url)));

function edited(release, edit) {
  const file = fixture(`one-block.${release}`);
  edit(file);
  return snapshotFrom(file);
}

const withString = (release, config) =>
  edited(release, (file) => (file.allocator_settings.PYTORCH_CUDA_ALLOC_CONF = config));
const namePools = (file) => file.device_traces[0].forEach((event) => (event.pool_id = [0, 0]));
const { newest } = KNOWN_VERSIONS;

describe("the releases that could have written a snapshot", () => {
  it.each([
    ["2.1", 201],
    ["2.3", 203],
    ["2.5", 205],
    ["2.6", 205],
    ["2.10", 210],
    ["2.11", 210],
  ])("include %s for its own file", async (release, atLeast) => {
    const { versions } = await snapshotFrom(fixture(`one-block.${release}`));
    expect(versions.oldest).toBeGreaterThanOrEqual(atLeast);
    expect(versions.oldest).toBeLessThanOrEqual(parseTorchVersion(release));
    expect(versions.newest).toBeGreaterThanOrEqual(parseTorchVersion(release));
  });

  it("are 2.10 and 2.11 for a run that 2.11 recorded on a GPU", async () => {
    expect((await readTrace("churn")).versions).toEqual({ oldest: 210, newest: 211 });
  });

  it("are told apart from 2.12 on", async () => {
    expect((await edited("2.11", namePools)).versions).toEqual({ oldest: 212, newest: 212 });
    const later = await edited("2.11", (file) => {
      namePools(file);
      file.allocator_settings.max_round_threshold = -1;
    });
    expect(later.versions).toEqual({ oldest: 213, newest });
  });

  it("are 2.0 alone where whole segments name no pool", async () => {
    const { versions } = await edited("2.1", ({ segments: [segment] }) => {
      delete segment.segment_pool_id;
      Object.assign(segment, { allocated_size: MIB, active_size: MIB, requested_size: MIB });
    });
    expect(versions).toEqual({ oldest: 200, newest: 200 });
  });

  it.each([
    ["has only some of the settings", () => snapshotFrom(fixture("large-segments.2.14"))],
    ["has lost its settings", () => edited("2.11", (file) => delete file.allocator_settings)],
    ["has lost its events' pools", () => edited("2.11", (file) => (file.host_segments = []))],
    ["is XPU's", () => edited("2.11", (file) => (file.allocator_settings = { PYTORCH_ALLOC_CONF: "" }))],
  ])("have no upper end if the file %s", async (_, read) => expect((await read()).versions.newest).toBe(newest));

  it("start where the keys of its settings do, unless its release must have refused them", async () => {
    expect((await withString("2.11", "large_segment_size_mb:64")).versions).toEqual({ oldest: 211, newest: 211 });
    expect((await withString("2.11", "pinned_max_cached_size_mb:64")).versions.oldest).toBeLessThanOrEqual(211);
  });
});

describe("a snapshot's settings", () => {
  it("include what only its string says, even beside a key that is unknown", async () => {
    const config = "per_process_memory_fraction:0.5,future_key:[1:2,3:4],large_segment_size_mb:64";
    expect((await withString("2.11", config)).settings).toMatchObject({
      memoryFraction: 0.5,
      largeSegmentBytes: 64 * MIB,
      maxNonSplitRoundingBytes: 64 * MIB,
    });
  });

  it.each(["PYTORCH_HIP_ALLOC_CONF", "PYTORCH_ALLOC_CONF"])("are found under %s", async (name) => {
    const read = await edited("2.11", (file) => (file.allocator_settings = { [name]: "max_split_size_mb:64" }));
    expect(read.settings.maxSplitBytes).toBe(64 * MIB);
  });
});

it.each([
  [209, undefined, "PYTORCH_CUDA_ALLOC_CONF"],
  [211, "PYTORCH_ALLOC_CONF", "PYTORCH_CUDA_ALLOC_CONF"],
  [205, "PYTORCH_HIP_ALLOC_CONF", "PYTORCH_HIP_ALLOC_CONF"],
])("from release %i, a file that names %s is to set %s", (oldest, recorded, name) => {
  expect(settingsVariable({ oldest, newest }, recorded)).toBe(name);
});

it.each([
  ["2.11.0+cu130", 211],
  ["2.10.0a0+b558c986e8.nv25.11", 210],
  ["torch==2.1", 201],
  [" PyTorch 2.14.1\n", 214],
])("%j is release %i", (text, version) => expect(parseTorchVersion(text)).toBe(version));
