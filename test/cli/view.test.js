import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { gunzipSync, gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { weightsFolder } from "../support/checkpoints.js";
import { runCli, temporaryFolder } from "../support/cli.js";

const fixture = (path) => fileURLToPath(new URL(`../fixtures/${path}`, import.meta.url));
const PLAN = '{"memtwin":1}\n{"op":"alloc","id":"</script>","bytes":8}\n{"op":"read","from":"</script>"}\n';
const CSV = "id,lower,upper,size\ninput,0,2,1024\noutput,1,3,512\n";
const RMM_LOG =
  "Thread,Time,Action,Pointer,Size,Stream\n1,00:00:01,allocate,0x100,256,0\n1,00:00:02,free,0x100,256,0\n";
const [BATCH_2, BATCH_4] = [2, 4].map((batch) => fixture(`pytorch-batches/lstm.batch${batch}.pickle.gz`));

function folderWith(files) {
  const folder = temporaryFolder();
  for (const [name, contents] of Object.entries(files)) writeFileSync(join(folder, name), contents);
  return folder;
}

function attachmentOf(args, options) {
  const { status, stdout, stderr } = runCli(["view", ...args, "--out", "-"], options);
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  const [head, ...bodies] = [...stdout.matchAll(/<script class="attachment"[^>]*>([^<]*)<\/script>/g)].map(
    ([, text]) => text,
  );
  return { ...JSON.parse(head), data: bodies.map((body) => Buffer.from(body, "base64")) };
}

describe("memtwin view", () => {
  it("names the page after the file, exits with 0 whatever the findings, and writes over its own page only", () => {
    const cwd = folderWith({ "plan.jsonl.gz": gzipSync(PLAN), "index.jsonl": PLAN, "index.html": "mine" });
    expect(runCli(["view", "plan.jsonl.gz"], { cwd })).toMatchObject({
      status: 0,
      stdout: expect.stringContaining("plan.html"),
    });
    const again = JSON.parse(runCli(["view", "plan.jsonl.gz", "--json"], { cwd }).stdout);
    expect(again).toEqual({ out: "plan.html", kind: "plan", bytes: readFileSync(join(cwd, "plan.html")).length });
    expect(runCli(["view", "index.jsonl"], { cwd })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("--out"),
    });
    expect(readFileSync(join(cwd, "index.html"), "utf8")).toBe("mine");
  });

  it("holds the file and its settings, and not the folder that it came from", () => {
    const path = join(folderWith({ "a.jsonl": PLAN }), "a.jsonl");
    const { data, ...head } = attachmentOf([path, "--capacity", "1KiB"]);
    expect(head).toEqual({ kind: "plan", name: "a.jsonl", names: ["a.jsonl"], settings: { capacity: "1024" } });
    expect(String(gunzipSync(data[0]))).toBe(PLAN);
  });

  it.each([
    ["plan", PLAN],
    ["workload", CSV],
    ["workload", gzipSync(RMM_LOG)],
    ["workload", Buffer.from(`\ufeffMy buffers\r\n${CSV.replaceAll(",", ";")}`, "utf16le")],
    ["layout", readFileSync(fixture("weights/mixed.safetensors"))],
    ["layout", `\ufeff{"d_model": 16, "n_layer": 1}`],
  ])("knows a %s on standard input by its bytes", (kind, input) => {
    expect(attachmentOf(["-"], { input }).kind).toBe(kind);
  });

  it("holds the machine that a snapshot is to be replayed on", () => {
    const { settings } = attachmentOf([BATCH_2, "--torch", "2.11", "--card", "1GiB"]);
    expect(settings).toEqual({ torch: "2.11", card: "1GiB" });
  });

  it("holds a workload with the options of pack", () => {
    const cwd = folderWith({ "buffers.csv": CSV, "log.dev0": RMM_LOG });
    const flags = ["--capacity", "2KiB", "--time", "1m", "--align", "256"];
    const { data, ...head } = attachmentOf(["log.dev0", ...flags], { cwd });
    expect(head).toMatchObject({ kind: "workload", settings: { capacity: "2048", time: "60000", align: "256" } });
    expect(String(gunzipSync(data[0]))).toBe(RMM_LOG);
    const written = JSON.parse(runCli(["view", "buffers.csv", "--json"], { cwd }).stdout);
    expect(written).toMatchObject({ out: "buffers.html", kind: "workload" });
  });

  it("holds two snapshots in the order given, with the options of compare", () => {
    const input = readFileSync(BATCH_2);
    const { data, ...head } = attachmentOf([BATCH_4, "-", "--batches", "4, 2", "--to", "24"], { input });
    expect(head).toMatchObject({
      kind: "comparison",
      names: ["lstm.batch4.pickle.gz", "(standard input)"],
      settings: { batches: "4,2", to: "24" },
    });
    expect(data.map((each) => gunzipSync(each))).toEqual(
      [readFileSync(BATCH_4), input].map((each) => gunzipSync(each)),
    );
    const written = JSON.parse(runCli(["view", BATCH_2, BATCH_4, "--json"], { cwd: temporaryFolder() }).stdout);
    expect(written).toMatchObject({ out: "lstm.batch2-vs-lstm.batch4.html", kind: "comparison" });
  });

  it("does not write over the second of two snapshots", () => {
    const cwd = folderWith({ "b.pickle": readFileSync(BATCH_4) });
    const { status, stderr } = runCli(["view", BATCH_2, "b.pickle", "--out", "b.pickle"], { cwd });
    expect({ status, stderr }).toEqual({ status: 2, stderr: expect.stringContaining("it is the input") });
    expect(readFileSync(join(cwd, "b.pickle"))).toEqual(readFileSync(BATCH_4));
  });

  it("holds a checkpoint's headers, and none of its weights", () => {
    const folder = fixture("weights/mamba-tiny-sharded");
    const { names, sizes, data } = attachmentOf([folder]);
    expect(names.toSorted()).toEqual(
      readdirSync(folder)
        .filter((name) => name.includes("safetensors"))
        .sort(),
    );
    names.forEach((name, at) => {
      const whole = readFileSync(join(folder, name));
      expect(sizes[at]).toBe(whole.length);
      expect(data[at]).toEqual(name.endsWith(".json") ? whole : whole.subarray(0, 8 + whole.readUInt32LE(0)));
    });
  });

  it.each([".", "model.safetensors.index.json"])("does not write over a shard that %s stands for", (input) => {
    const files = weightsFolder("mamba-tiny-sharded");
    const [cwd, shard] = [folderWith(files), "model-00002-of-00005.safetensors"];
    const { status, stderr } = runCli(["view", input, "--out", shard], { cwd });
    expect({ status, stderr }).toEqual({ status: 2, stderr: expect.stringContaining("it is the input") });
    expect(readFileSync(join(cwd, shard))).toEqual(files[shard]);
  });

  it("names the heap's limit for a plan that does not fit in it", () => {
    const ops = Array.from({ length: 300_000 }, (_, at) => `{"op":"alloc","id":"a${at}","bytes":1}\n`);
    const options = { input: PLAN + ops.join(""), env: { NODE_OPTIONS: "--max-old-space-size=48" } };
    const { status, stderr } = runCli(["view", "-", "--out", "-"], options);
    expect({ status, stderr }).toEqual({ status: 2, stderr: expect.stringContaining("heap limit of 48 MiB") });
  });

  it.each([
    [["bad.jsonl"], "bad.jsonl:2: "],
    [["missing.jsonl"], "missing.jsonl: Cannot read it"],
    [["plan.jsonl", "--input-dim", "4"], "--input-dim does not apply to a plan"],
    [[fileURLToPath(new URL("../../LICENSE", import.meta.url))], "This is not a plan"],
    [["--leaks"], "none is given"],
    [["plan.jsonl", "--out", "./plan.jsonl"], "it is the input"],
    [[fixture("weights/mixed.safetensors"), "--align", "3"], "power of two"],
    [["bad.csv"], "bad.csv:4: "],
    [["headless.csv"], "has no header"],
    [["good.csv", "--align", "3"], "--align must be a power of two"],
    [["good.csv", "--device", "0"], "--device does not apply to a workload"],
    [[BATCH_2, "--to", "8"], "--to does not apply to a trace"],
    [[BATCH_2, "plan.jsonl"], "plan.jsonl: The file holds more than one JSON value"],
    [[BATCH_2, BATCH_4, "--leaks"], "--leaks does not apply to a comparison"],
    [[BATCH_2, BATCH_4, "--capacity", "8GiB"], "--capacity goes with --batches"],
    [[BATCH_2, BATCH_4, "--batches", "2"], "--batches takes the batch of each run"],
    [[BATCH_2, BATCH_4, "--batches", "4,2"], "in the wrong order"],
    [["-", "-"], "Only one of the two"],
  ])("refuses %j, and writes nothing", (args, message) => {
    const files = {
      "bad.csv": `${CSV}late,5,4,1\n`,
      "bad.jsonl": '{"memtwin":1}\n{"op":"free","id":"a"}',
      "good.csv": CSV,
      "headless.csv": "a,0,1,8\n",
      "plan.jsonl": PLAN,
    };
    const cwd = folderWith(files);
    expect(runCli(["view", ...args], { cwd })).toMatchObject({
      status: 2,
      stdout: "",
      stderr: expect.stringContaining(message),
    });
    expect(readdirSync(cwd).sort()).toEqual(Object.keys(files));
  });
});
