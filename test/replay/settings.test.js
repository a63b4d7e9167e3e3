import { describe, expect, it } from "vitest";
import { LimitError, parseAllocatorSettings } from "../../src/index.js";
import { formatAllocatorSettings, oldestReading, settingsFor } from "../../src/pytorch/model/settings.js";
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
    "$env:PYTORCH_HIP_ALLOC_CONF = 'max_split_size_mb:128,expandable_segments:True'\r\n",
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
    ["max_split_size_mb:128;expandable_segments:True", /comma before expandable_segments/],
    ["expandable_segments:True max_split_size_mb:128", /comma before max_split_size_mb/],
    ["max_split_size_mb:128,,expandable_segments:True", /comma with nothing before it/],
    ["max_split_size_mb:32,large_segment_size_mb:64", /64 or more \(the size of a large segment\)/],
    ["max_split_size_mb:", /end before the value of max_split_size_mb/],
    ["expandable_segments_reserve_by_class:0.5", /a list such as/],
    ["__proto__:1", /not an allocator setting/],
  ])("refuse %s", (config, cause) => expect(() => parseAllocatorSettings(config)).toThrow(cause));

  it.each([
    ["per_process_memory_fraction:0.5", "2.9.1", /came with PyTorch 2.10, so 2.9 and older refuse it/],
    ["expandable_segments_reserve:0.5", "2.14", /came with PyTorch 2.15/],
    ["max_split_size_mb:20", "2.6", /21 or more before PyTorch 2.10/],
    ["", 2.1, /2.1 is not a PyTorch version/],
  ])("refuse %j for release %s", (config, torch, cause) => {
    expect(() => parseAllocatorSettings(config, { torch })).toThrow(cause);
  });

  it("are refused for a range only if all its releases refuse them", () => {
    expect(settingsFor("large_segment_size_mb:64", { oldest: 205, newest: 211 }).largeSegmentBytes).toBe(64 * MIB);
    expect(() => settingsFor("large_segment_size_mb:64", { oldest: 205, newest: 210 })).toThrow(
      /came with PyTorch 2.11/,
    );
  });

  it.each([
    ["", 200],
    ["expandable_segments:True,max_split_size_mb:64", 201],
    ["max_split_size_mb:20", 210],
    ["garbage_collection_threshold:0.6,per_process_memory_fraction:0.999", 210],
    ["pinned_max_cached_size_mb:64", 213],
  ])("%j need release %i", (config, version) => expect(oldestReading(config)).toBe(version));

  // These keys are newer than any CUDA build in the table of verdicts, so the values follow PyTorch's source.
  it.each([
    ["throw_on_cudamalloc_oom:True,pinned_free_catch_all:True", "throw_on_cudamalloc_oom:True"],
    ["expandable_segments_reserve:40g", "expandable_segments_reserve:40G"],
    ["expandable_segments_reserve:.5,expandable_segments_reserve:40GB", "expandable_segments_reserve:0.5"],
    [
      "expandable_segments_reserve_by_class:[serving:0.25,batch:8G],expandable_segments:True",
      "expandable_segments:True",
    ],
  ])("take %s as %s", (config, written) => {
    expect(formatAllocatorSettings(parseAllocatorSettings(config))).toBe(written);
  });

  it("have a limit on their length", () => expect(() => parseAllocatorSettings(",".repeat(5000))).toThrow(LimitError));
});
