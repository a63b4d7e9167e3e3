import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { adviceLines } from "../../src/cli/reports/advice.js";
import { adviseSnapshot, replaySnapshot } from "../../src/index.js";
import { MIB, snapshotFrom, warningKinds } from "../support/snapshots.js";
import { onDevices, pinning, run } from "../support/torch-programs.js";
import { edgePath, readEdge, readTrace, truthOf } from "../support/traces.js";

const adviceOf = async (value, options) => adviseSnapshot(await snapshotFrom(value), options);
const textOf = (advice) => [...adviceLines(advice)].join("\n");
const optionOf = ({ options }, config) => options.find((option) => option.config === config);

describe("advice", () => {
  it("ranks the settings with the peaks that PyTorch really had", async () => {
    const advice = adviseSnapshot(await readTrace("llama-train"));
    const peaks = advice.options.map((option) => option.peakReservedBytes);
    expect(peaks).toEqual(peaks.toSorted((one, other) => one - other));
    for (const variant of ["", ".expandable", ".round4", ".split64"]) {
      const { config, peakReservedBytes } = truthOf(`llama-train${variant}`);
      expect(advice.options).toContainEqual(expect.objectContaining({ config, peakReservedBytes }));
    }
    expect(advice.environment).toBe("PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True");
    expect(advice.lowerBoundBytes).toBe(truthOf("llama-train").peakRequestedBytes);
  });

  it("finds capacities that fit, with none below them that does", async () => {
    const snapshot = await readTrace("oom");
    const advice = adviseSnapshot(snapshot);
    for (const { config, smallestCapacityBytes } of advice.options) {
      const fits = (capacity) => replaySnapshot(snapshot, { config, capacity }).report.ooms === 0;
      let capacity = Math.ceil(advice.lowerBoundBytes / (2 * MIB)) * 2 * MIB;
      while (!fits(capacity)) capacity += 2 * MIB;
      expect(smallestCapacityBytes, config).toBe(capacity);
    }
  });

  it("credits nothing to a setting that changes nothing", async () => {
    const advice = adviseSnapshot(await readTrace("oom"));
    expect({ ...optionOf(advice, "max_split_size_mb:1024"), config: "" }).toEqual(optionOf(advice, ""));
  });

  it.each([
    ["oom", true],
    ["too-large", false],
  ])("says which settings get past the OOM in %s", async (name, someDo) => {
    const snapshot = await readTrace(name);
    const { options, recommendedConfig } = adviseSnapshot(snapshot);
    for (const { config, avoidsOom } of options) {
      expect(avoidsOom, config).toBe(replaySnapshot(snapshot, { config }).report.ooms === 0);
    }
    expect(options.find((option) => option.config === recommendedConfig).avoidsOom).toBe(someDo);
  });

  it("measures the arena and the bound, and puts settings that run out of memory last", async () => {
    const advice = adviseSnapshot(await snapshotFrom(run(pinning).snapshot()), { capacity: 100 * MIB });
    expect(advice).toMatchObject({
      lowerBoundBytes: 72 * MIB,
      arenaBytes: 72 * MIB,
      recommendedConfig: "expandable_segments:True",
    });
    expect(advice.options[0]).toMatchObject({ peakReservedBytes: 80 * MIB, ooms: 0 });
    expect(advice.options.at(-1)).toMatchObject({ peakReservedBytes: 64 * MIB, ooms: 1 });
  });

  it("does not credit a setting with the gain of starting afresh", async () => {
    const torch = run((torch, allocate) => {
      torch.free(allocate(1, 500 * MIB));
      allocate(2, 40 * MIB);
    });
    const advice = adviseSnapshot(await snapshotFrom(torch.snapshot(torch.events.length - 1)));
    expect(advice.options[0].peakReservedBytes).toBe(40 * MIB);
    expect([advice.recommendedConfig, warningKinds(advice)]).toEqual(["", ["partial", "fresh-start"]]);
  });
});

describe("advice compares like with like", () => {
  it("under the limit that the run met", async () => {
    const advice = adviseSnapshot(await readEdge("advise-ignores-limit.pickle"));
    expect(advice).toMatchObject({ verdict: "keep", savedBytes: 0, recommendedConfig: "", limitBytes: 600 * MIB });
    expect(optionOf(advice, "")).toMatchObject({ peakReservedBytes: 600 * MIB, retries: 1 });
    expect(textOf(advice)).toMatch(/600 MiB .* as recorded[^]*No setting beats/);
  });

  it("and calls a line recorded only if it is what the recording did", async () => {
    const text = textOf(await adviceOf(run(pinning).snapshot(), { capacity: 100 * MIB }));
    expect(text).toContain("the recorded settings (the recording reserved 130 MiB)");
    expect(text).not.toContain("as recorded");
  });

  it("without the cache from before the trace", async () => {
    const snapshot = await readEdge("advise-credits-old-cache.pickle");
    const advice = adviseSnapshot(snapshot);
    expect(advice).toMatchObject({
      verdict: "saves",
      savedBytes: 32 * MIB,
      freshStart: { peakReservedBytes: 432 * MIB },
    });
    expect(optionOf(advice, "").peakReservedBytes).toBe(1420 * MIB);
    expect(textOf(advice)).toContain("To reserve 32 MiB less");
    const { warnings } = replaySnapshot(snapshot, { config: advice.recommendedConfig }).report;
    expect(warnings.at(-1).message).toContain("the recorded settings reserve 432 MiB");
  });

  it("and credits no setting with an OOM that a fresh start alone gets past", async () => {
    const torch = run(pinning, { limit: 100 * MIB });
    const advice = await adviceOf(torch.snapshot(torch.events.length - 1), { capacity: 100 * MIB });
    expect(advice.verdict).toBe("record-sooner");
    expect(textOf(advice)).not.toMatch(/To get past|gets past the OOM/);
  });

  it("and counts no saving that only a retry brings", async () => {
    const advice = adviseSnapshot(await readEdge("collects-only-under-a-fraction.snapshot.json"), {
      capacity: 1150 * MIB,
    });
    expect(advice.options[0]).toMatchObject({ peakReservedBytes: 736 * MIB, retries: 1 });
    expect(advice).toMatchObject({ recommendedConfig: "expandable_segments:True", savedBytes: 300 * MIB });
  });

  it("and offers a setting that spares the run its retries", async () => {
    const growing = (torch, allocate) => [50, 60, 70].forEach((mib) => torch.free(allocate(mib, mib * MIB)));
    const advice = await adviceOf(run(growing).snapshot(), { capacity: 140 * MIB });
    expect([optionOf(advice, "").retries, optionOf(advice, advice.recommendedConfig).retries]).toEqual([1, 0]);
  });

  it("and none that comes of releasing oversize blocks, which is no retry", async () => {
    const program = (torch, allocate) => {
      torch.free(allocate(1, 100 * MIB));
      allocate(2, 40 * MIB);
    };
    const advice = await adviceOf(run(program, { divisions: 4 }).snapshot(), { capacity: 120 * MIB });
    expect(optionOf(advice, "max_split_size_mb:32")).toMatchObject({
      peakReservedBytes: 100 * MIB,
      retries: 0,
      meetsLimit: true,
    });
    expect(optionOf(advice, advice.recommendedConfig)).toMatchObject({ config: "", meetsLimit: false });
  });

  it("whichever pool the request that failed was for", async () => {
    const torch = run(
      (torch, allocate) => {
        for (const block of [1, 2].map((line) => allocate(line, 200 * MIB, 0, 1))) torch.free(block);
        allocate(3, 300 * MIB);
      },
      { limit: 600 * MIB, memPools: { 1: {} } },
    );
    const advice = await adviceOf(torch.snapshot(), { capacity: 600 * MIB, torch: "2.11" });
    expect(advice).toMatchObject({ verdict: "hold-less", smallestCapacityBytes: 700 * MIB });
  });

  it("whether the cache was emptied by the program or by a retry", async () => {
    const torch = run(
      (torch, allocate) => {
        torch.free(allocate(1, 100 * MIB));
        allocate(2, 130 * MIB);
      },
      { limit: 200 * MIB },
    );
    for (const event of torch.events) event.frames = [];
    const { alternatives } = optionOf(await adviceOf(torch.snapshot()), "roundup_power2_divisions:2");
    expect(alternatives).toMatchObject([{ doubt: "retry", ooms: 1 }]);
  });

  it("on every device", async () => {
    const odd = run((_, allocate) => [61, 68].forEach((mib) => allocate(mib, mib * MIB)));
    const [value, capacity] = [onDevices(run(pinning), odd), 130 * MIB];
    expect((await adviceOf(value, { capacity, device: 0 })).recommendedConfig).toBe("expandable_segments:True");
    expect(await adviceOf(value, { capacity })).toMatchObject({ device: 0, verdict: "keep" });
  });
});

describe("the line to paste", () => {
  const collecting = ({ options }) =>
    options.map(({ config }) => config).filter((config) => config.includes("garbage"));

  it("brings the memory fraction that garbage collection needs", async () => {
    const snapshot = await readEdge("collects-only-under-a-fraction.snapshot.json");
    const capacity = 1150 * MIB;
    const advice = adviseSnapshot(snapshot, { capacity });
    const config = "garbage_collection_threshold:0.6,per_process_memory_fraction:0.999";
    expect(collecting(advice)).toEqual([config, config.replace("0.6", "0.8")]);
    expect(optionOf(advice, config).peakReservedBytes).toBe(800 * MIB);
    expect(collecting(adviseSnapshot(snapshot, { capacity, card: 4600 * MIB }))[0]).toMatch(/fraction:0\.25$/);
  });

  it("is one for garbage collection only if the card's size is known", async () => {
    const [value, capacity] = [
      JSON.parse(readFileSync(edgePath("collects-only-under-a-fraction.snapshot.json"), "utf8")),
      1150 * MIB,
    ];
    // Make it look as if the build ignored expandable segments, which would otherwise do as well here.
    value.allocator_settings.expandable_segments = true;
    const [guessed, known] = await Promise.all(
      [undefined, capacity].map((card) => adviceOf(value, { capacity, card })),
    );
    expect([guessed.verdict, warningKinds(guessed)]).toEqual(["keep", ["idle-setting", "fraction"]]);
    expect(known).toMatchObject({
      savedBytes: 300 * MIB,
      environment: expect.stringMatching(/threshold:0.6,.*:0.999$/),
    });
  });

  it("has no key that the release lacks", async () => {
    const value = run(pinning).snapshot();
    expect(collecting(await adviceOf(value, { capacity: 100 * MIB, torch: "2.9" }))).toEqual([]);
    const { options } = await adviceOf(value, { torch: "2.0" });
    expect(options.filter(({ config }) => config.includes("expandable"))).toEqual([]);
  });

  it("keeps the run's fraction and its other settings, but nothing that a shell would run", async () => {
    const own = "pinned_num_register_threads:8,per_process_memory_fraction:0.5,pinned_x:$(reboot)";
    const value = { ...run(pinning).snapshot(), allocator_settings: { PYTORCH_CUDA_ALLOC_CONF: own } };
    expect((await adviceOf(value)).environment).toBe(
      "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True,per_process_memory_fraction:0.5,pinned_num_register_threads:8",
    );
  });

  it("names the variable of an old build for ROCm", async () => {
    const value = { ...run(pinning).snapshot(), allocator_settings: { PYTORCH_HIP_ALLOC_CONF: "" } };
    expect((await adviceOf(value, { torch: "2.6" })).environment).toMatch(/^PYTORCH_HIP_ALLOC_CONF=/);
  });

  it.each([
    ["was on Windows", (text) => text.replaceAll("app/model.py", "C:\\\\app\\\\model.py")],
    ["asked for them in vain", (text) => text.replace('CONF":""', 'CONF":"expandable_segments:True"')],
  ])("has no expandable segments for a run that %s", async (_, change) => {
    const advice = await adviceOf(JSON.parse(change(JSON.stringify(run(pinning).snapshot()))));
    expect(advice.options[0].config).toContain("expandable");
    expect(advice.environment).not.toContain("expandable");
    expect(warningKinds(advice)).toContain("idle-setting");
  });
});
