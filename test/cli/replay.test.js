import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { writeSnapshot } from "../../bench/workloads/snapshot.js";
import { runCli, temporaryFolder } from "../support/cli.js";
import { countersOf } from "../support/snapshots.js";
import { standInEnv } from "../support/stand-in/index.js";
import { edgePath, tracePath, truthOf } from "../support/traces.js";
import { expectRefusal, inShell } from "./conventions/checks.js";

const replay = (name, ...flags) => runCli(["replay", tracePath(name), ...flags]);

describe("memtwin replay", () => {
  it("prints PyTorch's counters as JSON", () => {
    const { status, stdout } = replay("oom", "--capacity", "1GiB", "--json");
    expect(status).toBe(0);
    expect(JSON.parse(stdout)).toMatchObject({ ...countersOf(truthOf("oom")), matchedPlacements: 553 });
  });

  it("explains a peak and an OOM in words", () => {
    const { stdout } = replay("tight");
    expect(stdout).toMatch(/1,471 of 1,471 placements match/);
    expect(stdout).toMatch(/out of memory at event \d+: a request for .* from record-pytorch-traces.py:\d+ tensor/);
    expect(stdout).toMatch(/Memory was fragmented[^]*pinned by \d+ block/);
  });

  it("takes other settings, and refuses wrong ones before reading", () => {
    const { config, peakReservedBytes } = truthOf("churn.expandable");
    expect(JSON.parse(replay("churn", "--config", config, "--json").stdout)).toMatchObject({
      config,
      peakReservedBytes,
    });
    expect(replay("missing", "--config", "a:1")).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/--config: "a"/),
    });
  });

  it("holds a run to a budget, to the byte, and fails one that ran out of memory", () => {
    const { peakReservedBytes } = truthOf("graphs");
    expect(replay("graphs", "--max-peak", `${peakReservedBytes}`).status).toBe(0);
    const over = replay("graphs", "--max-peak", `${peakReservedBytes - 1}`);
    expect(over).toMatchObject({ status: 1, stderr: expect.stringMatching(/over the budget .* by 1 byte/) });
    expect(replay("oom", "--max-peak", "80GiB")).toMatchObject({ status: 1, stderr: expect.stringMatching(/ran out/) });
  });

  it("holds every device to the budget, and every release that the file fits", () => {
    const quiet = runCli(["replay", edgePath("oom-on-quiet-device.pickle"), "--max-peak", "100MiB"]);
    expect(quiet).toMatchObject({ status: 1, stderr: expect.stringMatching(/on device 1, .* ran out of memory/) });
    const pool = ["replay", edgePath("pool-retries.snapshot.json"), "--capacity", "200MiB", "--max-peak", "200MiB"];
    expect([runCli(pool).status, runCli([...pool, "--torch", "2.14"]).status]).toEqual([1, 0]);
    expectRefusal(runCli([...pool, "--torch", "latest"]), /--torch: "latest" is not a PyTorch version/);
  });

  it("gives a row for each rank in a folder, and explains the worst", () => {
    const folder = temporaryFolder();
    const ranks = { "rank10.pickle.gz": "graph-pools", "rank2.pickle.gz": "oom", rank3: "graphs" };
    for (const [file, name] of Object.entries(ranks)) copyFileSync(tracePath(name), join(folder, file));
    writeFileSync(join(folder, "train.log"), "step 1\n");
    const { status, stdout, stderr } = runCli(["replay", folder]);
    expect([status, stderr]).toEqual([0, expect.stringMatching(/left out.*train.log/)]);
    expect(stdout).toMatch(/rank2.pickle.gz +← the worst\n.*rank3\n.*rank10.pickle.gz\n[^]*Memory was fragmented/);

    writeFileSync(join(folder, "rank4.pickle"), readFileSync(edgePath("oom-on-quiet-device.pickle")).subarray(0, 99));
    const broken = runCli(["replay", folder, "--json", "--max-peak", "80GiB"]);
    expect(broken).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/rank2.*ran out[^]*rank4.pickle: .*cut off/),
    });
    const report = JSON.parse(broken.stdout);
    expect(report).toMatchObject({ file: join(folder, "rank2.pickle.gz"), ooms: 1 });
    const peaks = ["oom", "graphs", undefined, "graph-pools"].map((name) => name && truthOf(name).peakReservedBytes);
    expect(report.ranks.map((rank) => rank.peakReservedBytes)).toEqual(peaks);
  });

  it("says where to look in a folder that holds no snapshot", () => {
    const folder = temporaryFolder();
    mkdirSync(join(folder, "step_10"));
    expectRefusal(runCli(["replay", folder]), /holds no snapshot.*step_10/);
  });

  it("shows the final state of a snapshot with no history, and how to record one", () => {
    const blocks = [{ size: 2 ** 21, requested_size: 2_000_000, state: "active_allocated" }];
    const input = JSON.stringify({ segments: [{ address: 0, total_size: 2 ** 21, blocks }], device_traces: [[]] });
    const { status, stdout, stderr } = runCli(["replay", "-"], { input });
    expect(status).toBe(2);
    expect(stdout).toMatch(/requested .* 2,000,000 bytes[^]*reserved .* 2,097,152 bytes/);
    expect(stderr).toMatch(/no history.*_record_memory_history/);
    expect(JSON.parse(runCli(["advise", "-", "--json"], { input }).stdout).finalState.reservedBytes).toBe(2 ** 21);
  });

  it.each(["streams", "lanes-late", "oom"])(
    "writes %s as a plan with no finding, and every request that succeeded",
    (name) => {
      const path = join(temporaryFolder(), "plan.jsonl");
      const { allocations, partial } = JSON.parse(replay(name, "--to-plan", path, "--json").stdout);
      const plan = readFileSync(path, "utf8");
      expect(replay(name, "--to-plan").stdout).toBe(plan);
      expect(Math.sign(plan.match(/"op":"alloc"/g).length - allocations)).toBe(partial ? 1 : 0);
      expect(runCli(["run", path, "--leaks"]).status).toBe(0);
    },
  );

  it("writes a plan that diff can run", () => {
    const { stdout } = runCli(["diff", "-", "--json"], {
      input: replay("graphs", "--to-plan").stdout,
      env: standInEnv(),
    });
    expect(JSON.parse(stdout)).toMatchObject({ agree: true, comparedBytes: 784, skippedBytes: 0 });
  });

  it("streams: a million events need no more than a small heap", () => {
    const path = join(temporaryFolder(), "long.pickle");
    const { allocations, peakReservedBytes } = writeSnapshot(path, { events: 1_000_000 });
    const { stdout } = runCli(["replay", path, "--json"], { env: { NODE_OPTIONS: "--max-old-space-size=48" } });
    expect(JSON.parse(stdout)).toMatchObject({ matchedPlacements: allocations, peakReservedBytes });
  });

  const [BASE, SEGMENT] = [2 ** 46, 2 ** 21];
  const many = (length, make) => Array.from({ length }, (_, id) => make(id));
  const traceOf = (events) => ({ segments: [], device_traces: [events] });
  const event = (action, id, more) => ({ action, addr: BASE + 512 * id, size: 512, ...more });
  it.each([
    ["dicts", () => many(1e6, () => ({}))],
    ["live blocks", () => traceOf(many(4e5, (id) => event("alloc", id)))],
    ["first blocks", () => traceOf(many(4e5, (id) => event("free_completed", id)))],
    [
      "frames",
      () =>
        traceOf([
          event("alloc", 0),
          ...many(3e5, (id) => event("snapshot", 0, { frames: [{ filename: `${id}.py` }] })),
        ]),
    ],
    ["OOMs", () => traceOf(many(2e5, () => event("oom", 0)))],
    [
      "releases",
      () => traceOf(many(3e5, (id) => event(id % 2 ? "segment_free" : "segment_alloc", 0, { size: SEGMENT }))),
    ],
  ])("names the heap's limit where a snapshot has too many %s for it", (_what, make) => {
    const path = join(temporaryFolder(), "many.json");
    writeFileSync(path, JSON.stringify(make()));
    expectRefusal(
      runCli(["replay", path], { env: { NODE_OPTIONS: "--max-old-space-size=32" } }),
      /heap limit of 32 MiB/,
    );
  });

  it.runIf(process.platform === "linux")("works under a cap on addresses, and keeps its exit code", () => {
    const args = ["replay", tracePath("graphs"), "--max-peak", "1"];
    const { status, stdout } = inShell('ulimit -v 2000000; "$@"', args, {});
    expect([status, stdout]).toEqual([1, runCli(args).stdout]);
  });

  it.runIf(process.platform === "linux")(
    "names a cap on its memory, where a small file unpacks to a great many objects",
    () => {
      const path = join(temporaryFolder(), "bomb.pickle.gz");
      const memoizes = gzipSync(Buffer.alloc(2 ** 24, 0x94));
      writeFileSync(path, Buffer.concat([gzipSync(Buffer.from([0x80, 4, 0x4e])), ...Array(15).fill(memoizes)]));
      expectRefusal(inShell('ulimit -v 2000000; "$@"', ["replay", path], {}), /more memory than this process may have/);
    },
  );
});

describe("memtwin advise", () => {
  it("prints a variable and a capacity that replay agrees with", () => {
    const { status, stdout } = runCli(["advise", tracePath("encoder")]);
    expect(status).toBe(0);
    const [, capacity, config] = /fits in is (\d+MiB).*, with (\S+)\./.exec(stdout);
    expect(JSON.parse(replay("encoder", "--capacity", capacity, "--config", config, "--json").stdout).ooms).toBe(0);
    const [variable] = /PYTORCH_CUDA_ALLOC_CONF=\S+/.exec(stdout);
    const { peakReservedBytes } = JSON.parse(replay("encoder", "--config", variable, "--json").stdout);
    expect(peakReservedBytes).toBeLessThan(truthOf("encoder").peakReservedBytes);
  });
});

it("tells a profiler's user how to get call sites with the profiler's own option", () => {
  const args = {
    "Device Type": 1,
    "Device Id": 0,
    Addr: 2 ** 40,
    Bytes: 512,
    "Total Allocated": 512,
    "Total Reserved": 2 ** 21,
  };
  const path = join(temporaryFolder(), "trace.json");
  writeFileSync(path, JSON.stringify({ traceEvents: [{ ph: "i", name: "[memory]", pid: 1, tid: 1, ts: 1, args }] }));
  expect(runCli(["replay", path]).stdout).toContain("To see call sites, profile with with_stack=True.");
});
