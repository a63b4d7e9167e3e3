import { describe, expect, it } from "vitest";
import { LimitError, parseAllocatorSettings } from "../../src/index.js";
import { MIB } from "../support/snapshots.js";
import { readTrace, TRACE_NAMES, truthOf } from "../support/traces.js";

describe("allocator settings", () => {
  it.each(TRACE_NAMES.filter((name) => truthOf(name).config && !/train/.test(name)))(
    "are read as PyTorch read those of %s",
    async (name) => {
      expect(parseAllocatorSettings(truthOf(name).config)).toEqual((await readTrace(name)).settings);
    },
  );

  it.each([
    "max_split_size_mb:128,expandable_segments:True",
    " max_split_size_mb: 128 , expandable_segments:True,",
    'export PYTORCH_CUDA_ALLOC_CONF="max_split_size_mb:128,expandable_segments:True"',
    "PYTORCH_ALLOC_CONF=backend:native,max_split_size_mb:128,expandable_segments:True,pinned_num_register_threads:8",
  ])("can be pasted as %s", (config) => {
    expect(parseAllocatorSettings(config)).toMatchObject({ maxSplitBytes: 128 * MIB, expandable: true });
  });

  it.each([
    ["max_split_size:64", /Did you mean "max_split_size_mb"/],
    ["max_split_size_mb=64", /Write key:value/],
    ["max_split_size_mb:19", /20 or more/],
    ["expandable_segments:true", /True or False/],
    ["roundup_power2_divisions:3", /power of two/],
    ["garbage_collection_threshold:1", /between 0 and 1/],
    ["backend:cudaMallocAsync", /only native/],
    ["__proto__:1", /not an allocator setting/],
  ])("refuse %s", (config, cause) => expect(() => parseAllocatorSettings(config)).toThrow(cause));

  it("have a limit on their length", () => expect(() => parseAllocatorSettings(",".repeat(5000))).toThrow(LimitError));
});
