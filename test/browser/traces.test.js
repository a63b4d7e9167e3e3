import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { formatSize, replaySnapshot } from "../../src/index.js";
import { readSnapshot } from "../../src/formats/index.js";
import * as ui from "./support/page.js";
import { smallSnapshot } from "./support/small-snapshot.js";
import { inSight, OOM, openTrace, painted } from "./support/traces.js";

const { button, saved, textOf } = ui;

async function expectFiguresOf(page, pane, options) {
  const { report } = replaySnapshot(await readSnapshot(readFileSync(OOM)), options);
  const peaks = [report.peakRequestedBytes, report.peakAllocatedBytes, report.peakReservedBytes];
  await textOf(page.locator(`.${pane} .figure .value`)).toBe([...peaks.map(formatSize), report.ooms].join("\n"));
}

describe("the trace view", () => {
  it("shows PyTorch's own peaks for a dropped snapshot, and jumps to the peak and the OOM", async () => {
    const page = await openTrace(OOM);
    await textOf(page.locator(".recording .figure .detail")).toBe(
      "817,214,354 bytes\n823,409,152 bytes\n1,035,993,088 bytes\n2 retries",
    );
    await button(page, "OOM").click();
    await textOf(page.locator(".sites h2")).toBe("Allocated after event 1,590");
    await inSight(page).toBe("Events 1,193 to 1,591 of 1,591.");
    await textOf(page.locator(".recording .notice.warn")).toContain("Out of memory at event 1,590");
    await button(page, "Peak allocated").click();
    await textOf(page.locator(".sites td:last-child")).toBe(formatSize(823_409_152));
  });

  it("shows a what-if beside the recording, and keeps both when the next settings are bad", async () => {
    const page = await openTrace(OOM);
    await page.getByLabel("Allocator settings").fill("expandable_segments:True");
    await page.keyboard.press("Enter");
    await expectFiguresOf(page, "what-if", { config: "expandable_segments:True" });
    await ui.view(page).getByLabel("Capacity").fill("600 MiB");
    await button(page, "Replay").click();
    const tight = { config: "expandable_segments:True", capacity: 600 * 2 ** 20 };
    await expectFiguresOf(page, "what-if", tight);
    await textOf(page.locator(".what-if .figure .detail")).not.toContain("less");
    await button(page, "First OOM").click();
    const [, firstOom] = /at event ([\d,]+),/.exec(await page.locator(".what-if .notice.warn").textContent());
    await textOf(page.locator(".what-if .sites h2")).toBe(`Allocated after event ${firstOom}`);

    await page.getByLabel("Allocator settings").fill("max_split_size_mb:many");
    await button(page, "Replay").click();
    await textOf(page.getByRole("alert")).toContain("max_split_size_mb");
    await button(page, "Zoom in: time").click();
    await painted(page, "what-if");
    await expectFiguresOf(page, "what-if", tight);
    await expectFiguresOf(page, "recording", {});
    await button(page, "Close what-if").click();
    await expect.poll(() => page.locator(".pane").count()).toBe(1);
  });

  it("offers each device of a snapshot", async () => {
    const page = await openTrace(saved("two.json", smallSnapshot({ first: "a", second: "b", devices: 2 })));
    await inSight(page).toContain("of 9.");
    await page.getByLabel("Device").selectOption("0");
    await inSight(page).toContain("of 8.");
  });

  it("gives the command line's message for a file that is cut off, and keeps the last trace", async () => {
    const page = await openTrace(OOM);
    const path = saved("bad.pickle", gunzipSync(readFileSync(OOM)).subarray(0, 5000));
    await ui.drop(page, path);
    await textOf(page.getByRole("alert")).toBe(ui.complaintOf("replay", path));
    await button(page, "Zoom in: time").click();
    await inSight(page).toBe("Events 397 to 1,194 of 1,591.");
    await painted(page);
  });

  it("opens with the what-if that `memtwin view` was given", async () => {
    const page = await ui.openViewOf([OOM, "--config", "max_split_size_mb:32", "--capacity", "2GiB"]);
    await expectFiguresOf(page, "what-if", { config: "max_split_size_mb:32", capacity: 2 ** 31 });
  });
});
