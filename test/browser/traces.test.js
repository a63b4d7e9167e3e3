import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import * as ui from "./support/page.js";
import { expectInWindow } from "./support/reach.js";
import { smallSnapshot } from "./support/small-snapshot.js";
import { expectFiguresOf, field, replayWith } from "./support/trace-answers.js";
import { inSight, OOM, openTrace, painted } from "./support/traces.js";

const { button, saved, textOf } = ui;
const EXPANDABLE = "expandable_segments:True";

const typedIn = (page) =>
  expect.poll(() => Promise.all(["Allocator settings", "Capacity"].map((label) => field(page, label).inputValue())));
const paneCount = (page) => expect.poll(() => page.locator(".pane").count());

describe("the trace view", () => {
  it("shows PyTorch's own peaks for a dropped snapshot, and jumps to the peak and the OOM", async () => {
    const page = await openTrace(OOM);
    await textOf(page.locator(".recording .figure .detail")).toBe(
      "817,214,354 bytes\n823,409,152 bytes\n1,035,993,088 bytes\n2 retries",
    );
    await button(page, "Peak allocated").click();
    await textOf(page.locator(".sites h2")).toBe("Live after event 1,401");
    await textOf(page.locator(".sites footer")).toContain('_record_memory_history(stacks="python")');
    await button(page.locator(".run-verdict"), "Go to the OOM").click();
    await textOf(page.locator(".sites h2")).toBe("Live after event 1,590");
    await inSight(page).toBe("Events 1,193 to 1,591 of 1,591.");
    await expectInWindow(page.locator(".recording .chart"));
  });

  it("shows a what-if beside the recording, and keeps both when the next settings are bad", async () => {
    const page = await openTrace(OOM);
    await field(page, "Allocator settings").fill(EXPANDABLE);
    await page.keyboard.press("Enter");
    await expectFiguresOf(page, "what-if", OOM, "--config", EXPANDABLE);
    await field(page, "Capacity").fill("600");
    await button(page, "Use 600MiB").click();
    await button(page, "Replay").click();
    const tight = [OOM, "--config", EXPANDABLE, "--capacity", "600MiB"];
    await expectFiguresOf(page, "what-if", ...tight);
    await textOf(page.locator(".what-if .figure .detail")).not.toContain("less");

    await replayWith(page, { "Allocator settings": "max_split_size_mb:many" });
    await textOf(page.getByRole("alert")).toContain("max_split_size_mb");
    await button(page, "Zoom in: time").click();
    await painted(page, "what-if");
    await expectFiguresOf(page, "what-if", ...tight);
    await expectFiguresOf(page, "recording", OOM);
    await field(page, "Allocator settings").fill("max_split_size_mb:64");
    await textOf(page.getByRole("alert")).toBe("");
    await button(page, "Close what-if").click();
    await paneCount(page).toBe(1);
  });

  it("keeps the what-if, what is typed and the focus as the device changes, even to one with no history", async () => {
    const snapshot = JSON.parse(smallSnapshot({ first: "a", second: "b", devices: 3 }));
    snapshot.device_traces[2] = [];
    const path = saved("three.json", JSON.stringify(snapshot));
    const page = await openTrace(path);
    await inSight(page).toContain("of 9.");
    await replayWith(page, { "Allocator settings": EXPANDABLE, Capacity: "1GiB" });
    await paneCount(page).toBe(2);
    await field(page, "Capacity").fill("2 Gi");

    const device = ui.view(page).getByRole("combobox", { name: "Device" });
    await device.focus();
    await page.keyboard.press("ArrowDown");
    await paneCount(page).toBe(0);
    await page.keyboard.press("Home");
    await inSight(page).toContain("of 8.");
    await textOf(page.locator(".what-if .run h2").first()).toBe(`What if: ${EXPANDABLE}, within 1 GiB`);
    await typedIn(page).toEqual([EXPANDABLE, "2 Gi"]);
    expect(await device.evaluate((select) => select.matches(":focus"))).toBe(true);
  });

  it("has a file's settings back after a reload, and gives them to no other file", async () => {
    const page = await openTrace(OOM);
    await replayWith(page, { "Allocator settings": "max_split_size_mb:32" });
    await paneCount(page).toBe(2);
    await field(page, "Capacity").fill("3 GiB");
    await page.reload();
    await textOf(ui.view(page).locator(".drop-zone .notice")).toContain("oom.pickle.gz");
    await button(page, "Open an example").click();
    await typedIn(page).toEqual([EXPANDABLE, ""]);
    await paneCount(page).toBe(2);
    await button(page, "Close what-if").click();
    await page.reload();
    await typedIn(page).toEqual([EXPANDABLE, ""]);
    await page.locator(".ranking").waitFor();
    await paneCount(page).toBe(1);

    await ui.choose(page, ui.fixture("pytorch/churn.split32.pickle.gz"));
    await typedIn(page).toEqual(["max_split_size_mb:32,max_non_split_rounding_mb:40", ""]);
    await ui.choose(page, OOM);
    await typedIn(page).toEqual(["max_split_size_mb:32", "3 GiB"]);
    await expectFiguresOf(page, "what-if", OOM, "--config", "max_split_size_mb:32");
  });

  it("gives the command line's message for a file that is cut off, and keeps the last trace and its what-if", async () => {
    const page = await openTrace(OOM);
    await replayWith(page, { "Allocator settings": EXPANDABLE });
    await paneCount(page).toBe(2);
    const path = saved("bad.pickle", gunzipSync(readFileSync(OOM)).subarray(0, 5000));
    await ui.drop(page, path);
    await textOf(page.getByRole("alert")).toBe(ui.complaintOf("replay", path));
    await button(page, "Zoom in: time").click();
    await inSight(page).toBe("Events 397 to 1,194 of 1,591.");
    await painted(page);
    await painted(page, "what-if");
    await page.evaluate(() => scrollTo(0, document.body.scrollHeight));
    await ui.drop(page, OOM);
    await textOf(page.getByRole("alert")).toBe("");
    await expectInWindow(page.locator(".run-verdict .cause"));

    await ui.drop(page, path);
    await textOf(page.getByRole("alert")).toContain("bad.pickle");
    await page.reload();
    await textOf(ui.view(page).locator(".drop-zone .notice")).toContain("You last opened oom.pickle.gz.");
  });

  it("names under the call sites the call that records stacks for that kind of file", async () => {
    const bare = (edit) =>
      JSON.stringify(JSON.parse(smallSnapshot({})), (key, value) => (key === "frames" ? [] : edit(key, value)));
    const onXpu = (key, value) => (key.startsWith("addr") ? value + 2 ** 52 : value);
    // Segments have these totals in every version, but a pool's id only since 2.1.
    const totals = { allocated_size: 2 ** 23, active_size: 2 ** 23, requested_size: 2 ** 23 - 100 };
    const asOld = (_, value) => (value?.total_size ? { ...value, ...totals } : value);
    const page = await ui.openPage();
    for (const [path, call] of [
      [saved("xpu.json", bare(onXpu)), 'torch.xpu.memory._record_memory_history(stacks="python")'],
      [
        saved("2.0.json", bare(asOld)),
        "torch.cuda.memory._record_memory_history(True, trace_alloc_max_entries=1_000_000, trace_alloc_record_context=True)",
      ],
      [
        ui.fixture("pytorch-profiler/profiled.trace.json.gz"),
        "torch.profiler.profile(profile_memory=True, with_stack=True)",
      ],
    ]) {
      await ui.choose(page, path);
      await textOf(page.locator(".sites footer code")).toBe(call);
    }
  });

  it("opens with the what-if that `memtwin view` was given", async () => {
    const args = [OOM, "--config", "max_split_size_mb:32", "--capacity", "2GiB"];
    const page = await ui.openViewOf(args);
    await expectFiguresOf(page, "what-if", ...args);
    await typedIn(page).toEqual(["max_split_size_mb:32", "2GiB"]);
  });
});
