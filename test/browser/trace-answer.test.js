import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { writeSnapshot } from "../../bench/workloads/snapshot.js";
import { readSnapshot } from "../../src/formats/index.js";
import { describeOom, formatSize, replayMoments } from "../../src/index.js";
import * as ui from "./support/page.js";
import { expectAccessible, expectInWindow, TOUCH_PHONE } from "./support/reach.js";
import { smallSnapshot } from "./support/small-snapshot.js";
import { expectFiguresOf, jsonOf, printed, replayWith } from "./support/trace-answers.js";
import { OOM, openTrace, painted } from "./support/traces.js";

const { button, fixture, textOf } = ui;
const TIGHT = fixture("pytorch/tight.pickle.gz");
const edge = (name) => fixture(`pytorch-edges/${name}`);
const oneLine = (text) => text.replace(/\s+/g, " ");

async function show(page, path) {
  await ui.choose(page, path);
  await textOf(ui.view(page).locator(".file-name h2")).toBe(path.split("/").at(-1));
  await page.locator(".ranking").waitFor();
}

/** A card has the words that `memtwin replay` prints for this OOM, with the verdict as a sentence of its own. */
async function expectCause(card, oom) {
  const words = describeOom(oom).join(" ").replace(": t", ".\nT");
  await textOf(card.locator(".cause :is(b, .reasons)")).toBe(words);
}

/** The page has the verdict, the order, the figures and the line of `memtwin advise` with these arguments. */
async function expectAdviceOf(page, ...args) {
  const { options } = jsonOf("advise", ...args);
  const expected = options.flatMap(({ config, peakReservedBytes, smallestCapacityBytes: bytes }) => [
    config || "default settings",
    formatSize(peakReservedBytes),
    bytes === null ? "–" : `${bytes / 2 ** 20} MiB`,
  ]);
  await button(page, `Show all ${options.length} settings`).click();
  await textOf(page.locator(".ranking td .config, .ranking td.number")).toBe(expected.join("\n"));
  const words = await page.locator(".recommendation, .to-paste code").allTextContents();
  expect(oneLine(printed("advise", ...args))).toContain(oneLine(words.join(" ")).trim());
}

describe("the answer for a trace", () => {
  it("leads with the commands' verdict and advice, a click from the what-if", async () => {
    const page = await openTrace(OOM);
    const cause = page.locator(".run-verdict .cause");
    await textOf(cause).toMatch(
      /^Memory was fragmented\. A request for 57.31 MiB failed at event 1,590\. Tensors held /,
    );
    await expectCause(page.locator(".run-verdict"), jsonOf("replay", OOM).oomReports[0]);
    await expectInWindow(page.locator(".to-paste"));
    await expectAdviceOf(page, OOM);
    await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
    await button(page, "Copy").click();
    await button(page, "Copied").waitFor();
    const { environment, recommendedConfig } = jsonOf("advise", OOM);
    expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(environment);

    await button(page, "Try it").click();
    await expectFiguresOf(page, "what-if", OOM, "--config", recommendedConfig);
    await textOf(page.locator(".outcome .good")).toContain("It gets past the OOM.");
    await expectInWindow(page.locator(".outcome"));
    await button(page, "roundup_power2_divisions:2").click();
    await textOf(page.locator(".outcome .warn")).toContain("Worse: 6 OOMs, where the recording had 1.");
    await textOf(page.locator(".what-if .figure .detail")).not.toContain("less");

    await show(page, fixture("pytorch/too-large.pickle.gz"));
    await textOf(cause).toMatch(/^Memory was full\. A request for 1 TiB failed /);
    await expectAdviceOf(page, fixture("pytorch/too-large.pickle.gz"));
  });

  it("explains the OOM that is marked, and shows 29 OOMs to 2 as a gain", async () => {
    const page = await openTrace(TIGHT);
    const { oom } = replayMoments(await readSnapshot(readFileSync(TIGHT)));
    const verdict = page.locator(".run-verdict");
    const steps = [
      ["Next OOM", 1],
      ["Next OOM", 2],
      ["Previous OOM", 1],
      ["Previous OOM", 0],
      ["Previous OOM", 28],
    ];
    for (const [name, index] of steps) {
      await button(verdict, name).click();
      const event = oom(index).event.toLocaleString("en-US");
      await textOf(verdict.locator(".oom-stepper")).toBe(`OOM ${index + 1} of 29`);
      await expectCause(verdict, oom(index));
      await textOf(verdict.locator(".request")).toContain(`at event ${event},`);
      await textOf(page.locator(".sites h2")).toBe(`Live after event ${event}`);
    }
    await page.locator(".tightest button").click();
    await textOf(page.locator(".outcome .good")).toContain("Better: 2 OOMs, where the recording had 29.");
    await button(page.locator(".what-if"), "Next OOM").click();
    const { oomReports } = jsonOf("replay", TIGHT, "--config", "expandable_segments:True");
    await expectCause(page.locator(".what-if"), oomReports[1]);
  });

  it("does not show fewer OOMs as a gain if the first comes sooner", async () => {
    // Rounded up, its first and largest block does not fit. Without that block, all the rest does.
    const page = await openTrace(fixture("pytorch/device-full.pickle.gz"));
    await replayWith(page, { "Allocator settings": "roundup_power2_divisions:16" });
    await textOf(page.locator(".outcome .warn")).toContain("sooner. It has 1 OOM, where the recording had 11.");
    await textOf(page.locator(".what-if .sites h2")).toBe("Live after event 1");
  });

  it("jumps to the moments that the command's tables describe", async () => {
    // Its frees wait for other streams, so its three peaks fall at three moments.
    const path = fixture("pytorch/lanes.pickle.gz");
    const page = await openTrace(path);
    await replayWith(page, { "Allocator settings": "max_split_size_mb:32" });
    for (const [name, ...flags] of [["recording"], ["what-if", "--config", "max_split_size_mb:32"]]) {
      const { liveAtPeak, reservedAtPeak } = await expectFiguresOf(page, name, path, ...flags);
      const pane = page.locator(`.${name}`);
      await button(pane, "Peak reserved").click();
      await textOf(pane.locator(".breakdown h2")).toMatch(/, the peak$/);
      const parts = Object.values(reservedAtPeak).filter((bytes) => bytes > 0);
      await textOf(pane.locator(".breakdown td.number")).toBe(parts.map(formatSize).join("\n"));
      await button(pane, "Peak requested").click();
      const rows = liveAtPeak.flatMap(({ site, blocks, requestedBytes }) => [site, blocks, formatSize(requestedBytes)]);
      await textOf(pane.locator(".sites td")).toBe(rows.join("\n"));
    }
  });

  it("names the site that leaks, and what the peak is made of", async () => {
    const path = fixture("pytorch-steps/text-leak.pickle.gz");
    const page = await openTrace(path);
    await textOf(page.locator(".run-verdict :is(h2, .cause b)")).toBe(
      "No OOM, but memory grows\nIt grows by 4 MiB a step.",
    );
    await textOf(page.locator(".growth > p")).toContain("over 8 steps");
    await textOf(page.locator(".tightest")).toBe(
      "The smallest capacity that the run fits in is 1568 MiB (1.53 GiB), with max_split_size_mb:64",
    );
    await textOf(page.locator(".growth td")).toBe("train.py:24 remember\n4 MiB");
    await page.locator(".growth button").click();
    await button(page, "Colour all sites").waitFor();
    await expectInWindow(page.locator(".recording .chart"));

    const { categoriesAtPeak, runsOutAtStep } = jsonOf("replay", path, "--capacity", "24GiB");
    const sizes = Object.values(categoriesAtPeak).filter((bytes) => bytes > 0);
    await textOf(page.locator(".categories td.number")).toBe(sizes.map(formatSize).join("\n"));
    await replayWith(page, { Capacity: "24GiB" });
    await textOf(page.locator(".outcome")).toContain(`in step ${runsOutAtStep.toLocaleString("en-US")}.`);

    // On a smaller card the request at the peak fails too, but a real program would not get that far.
    await replayWith(page, { Capacity: "1GiB" });
    const { ooms, oomReports } = jsonOf("replay", path, "--capacity", "1GiB");
    await textOf(page.locator(".what-if .oom-stepper")).toBe(`OOM 1 of ${ooms}`);
    await expectCause(page.locator(".what-if"), oomReports[0]);
    await textOf(page.locator(".what-if .sites h2")).toBe(
      `Live after event ${oomReports[0].event.toLocaleString("en-US")}`,
    );
    await replayWith(page, { Capacity: "24" });
    await textOf(page.locator(".advice h2")).toContain("a capacity of 24 bytes");
  });

  it("claims no saving that comes of a limit or of an old cache", async () => {
    const page = await openTrace(edge("advise-ignores-limit.pickle"));
    await textOf(page.locator(".recommendation")).toContain(
      "No setting beats the recorded ones, which are PyTorch's defaults.",
    );
    expect(await page.locator(".to-paste").count()).toBe(0);
    await show(page, edge("advise-credits-old-cache.pickle"));
    await textOf(page.locator(".recommendation")).toContain("To reserve 32 MiB less");
    await button(page, "Try it").click();
    await textOf(page.locator(".outcome .info")).toContain("from a fresh start");
    await textOf(page.locator(".what-if .figure .detail")).not.toContain("less");
    await page.getByLabel("Fresh start").check();
    await replayWith(page, { "Allocator settings": "" });
    await expectFiguresOf(page, "what-if", edge("advise-credits-old-cache.pickle"), "--fresh");

    await show(page, edge("pool-retries.snapshot.json"));
    await replayWith(page, { Capacity: "200MiB" });
    await textOf(page.locator(".outcome .warn")).toContain("It has 1 OOM if PyTorch is 2.12.");
    await replayWith(page, { "PyTorch version": "2.14" });
    await textOf(page.locator(".outcome .info")).toContain(
      "after emptying its cache to fit. It has no OOM, but 1 retry",
    );
    await textOf(page.locator(".what-if .figure .detail")).toContain("1 retry");
  });

  it("calls a what-if an estimate where the model does not match the recording", async () => {
    // The second block lies where PyTorch would not have put it.
    const snapshot = JSON.parse(smallSnapshot({ first: "a", second: "b" }));
    snapshot.device_traces[0][2].addr += 4 * 2 ** 20;
    const [, used, rest] = snapshot.segments[0].blocks;
    [rest.address, used.address] = [used.address, used.address + rest.size];
    snapshot.segments[0].blocks.sort((one, other) => one.address - other.address);
    const page = await openTrace(ui.saved("odd.json", JSON.stringify(snapshot)));
    await textOf(page.locator(".run-verdict .notice")).toContain("could not match the recording");
    await replayWith(page, { "Allocator settings": "expandable_segments:True" });
    await textOf(page.locator(".outcome")).toContain("This is an estimate");
  });

  it("has the options that its notes ask for", async () => {
    const page = await openTrace(edge("equal-blocks.snapshot.json"));
    const reserved = page.locator(".what-if .figure .value").nth(2);
    await replayWith(page, { "Allocator settings": "roundup_power2_divisions:4" });
    await textOf(reserved).toBe(formatSize(1360 * 2 ** 20));
    await textOf(page.locator(".what-if .caveats")).toContain("Give PyTorch's version");
    await replayWith(page, { "PyTorch version": "2.11" });
    await textOf(reserved).toBe(formatSize(1168 * 2 ** 20));
    await textOf(page.locator(".what-if .caveats")).not.toContain("Give PyTorch's version");

    const path = edge("collects-only-under-a-fraction.snapshot.json");
    await show(page, path);
    await replayWith(page, {
      "Allocator settings": "garbage_collection_threshold:0.5,per_process_memory_fraction:0.999",
    });
    await textOf(page.getByRole("alert")).toMatch(/Give the card's size, or a capacity to stand in for it\.$/);
    await replayWith(page, { "Card size": "1150MiB" });
    await textOf(reserved).toBe("800 MiB");
    await textOf(page.locator(".advice h2")).toContain("a card of 1150MiB");
    await expectAdviceOf(page, path, "--card", "1150MiB");
  });

  it("gives PyTorch's own peaks for pools, large segments and a profiler's trace, and says which are not known", async () => {
    const page = await ui.openPage();
    for (const [name, mib] of [
      ["pool-no-split.snapshot.json", 60],
      ["pools.pickle.gz", 638],
      ["large-segments.snapshot.json", 128],
    ]) {
      await show(page, edge(name));
      await textOf(page.locator(".run-verdict .cause b")).toBe(`It reserved ${mib} MiB at its peak.`);
    }
    await show(page, edge("skipped-actions.snapshot.json"));
    await textOf(ui.figure(page, "Peak allocated").locator(".detail")).toContain("not known");
    await textOf(page.locator(".run-verdict .notice")).toContain("no free_requested events");
    const profiled = fixture("pytorch-profiler/profiled.trace.json.gz");
    await show(page, profiled);
    await expectFiguresOf(page, "recording", profiled);
    await textOf(ui.figure(page, "Peak requested").locator(".detail")).toContain("not known");
  });

  it("does not hide an OOM on another device", async () => {
    const page = await openTrace(edge("oom-on-quiet-device.pickle"));
    await textOf(page.locator(".run-verdict .cause b")).toBe("Memory was full.");
    await button(page, "cuda:0").click();
    await textOf(page.locator(".run-verdict h2")).toBe("No OOM here, but cuda:1 ran out");
    await replayWith(page, { Capacity: "500MiB" });
    await textOf(page.locator(".outcome .warn")).toContain("On cuda:1 it runs out of memory.");
  });

  it("draws without waiting for the advice, which can be stopped and started again", async () => {
    const path = ui.saved("long.pickle", "");
    writeSnapshot(path, { events: 2000 });
    const page = await ui.openPage();
    // The request for advice is held back, so that the test does not depend on how long it takes.
    await page.evaluate(() => {
      const { prototype } = globalThis.Worker;
      const post = prototype.postMessage;
      globalThis.release = () => (prototype.postMessage = post);
      prototype.postMessage = function (message, ...rest) {
        if (message.path?.[0] !== "advise") post.call(this, message, ...rest);
      };
    });
    await ui.choose(page, path);
    await painted(page);
    await button(page.locator(".advice"), "Stop").click();
    await page.evaluate(() => void globalThis.release());
    await button(page, "Rank the settings").click();
    await expectAdviceOf(page, path);
  });

  it("opens a what-if in view on a phone, fits its width, and passes axe's rules", async () => {
    const page = await ui.openPage(ui.PAGE_URL, TOUCH_PHONE);
    await show(page, OOM);
    await expectInWindow(page.locator(".run-verdict .cause"));
    await button(page, "Try it").tap();
    await expectInWindow(page.locator(".outcome"));
    for (const path of [TIGHT, edge("oom-on-quiet-device.pickle"), fixture("pytorch-steps/text-leak.pickle.gz")]) {
      await show(page, path);
      await page.locator(".ranking .config").first().tap();
      await expectInWindow(page.locator(".outcome"));
      await page.locator(".ranking").waitFor();
      await expectAccessible(page);
    }
  });
});
