import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { describe, expect, it } from "vitest";
import { runCli } from "../support/cli.js";
import * as ui from "./support/page.js";
import { expectInWindow, TOUCH_PHONE } from "./support/reach.js";
import { smallSnapshot } from "./support/small-snapshot.js";

const { button, textOf } = ui;
const DECODER = fileURLToPath(new URL("../../examples/lifetimes/decoder-layer.csv", import.meta.url));
const PACKING_URL = `${ui.PAGE_URL}#packing`;
const PHONE = { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true };

const field = (page, name) => ui.view(page).getByLabel(name, { exact: true });
const verdict = (page) => textOf(page.locator(".packing .notice:has(.headline)"));
const picked = (page) => textOf(page.locator(".picked-buffer p"));
const errors = (page) => textOf(page.locator(".alerts .notice"));
const bytesText = (bytes) => `${bytes.toLocaleString("en-US")} bytes`;
const commandsAnswer = (...args) => JSON.parse(runCli(["pack", ...args, "--json"]).stdout);
const csvOf = (rows) => ["id,lower,upper,size", ...rows].join("\n");

async function packWith(page, typed) {
  for (const [name, text] of Object.entries(typed)) await field(page, name).fill(text);
  await button(page, "Pack").click();
}

async function downloaded(page) {
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Download offsets").click()]);
  return readFileSync(await download.path(), "utf8");
}

/** Too many buffers, of too many sizes, for any search to reach the lower bound or to prove that it cannot. */
function hardWorkload(count) {
  let state = 1;
  const below = (limit) => (state = (state * 48_271) % 2_147_483_647) % limit;
  return csvOf(
    Array.from({ length: count }, (_, at) => `b${at},${at},${at + 1 + below(16_384)},${1 + below(2 ** 20)}`),
  );
}

describe("the Packing view", () => {
  it("zooms offsets, and labels times as large as a clock's nanoseconds", async () => {
    const page = await ui.openPage(PACKING_URL);
    await page.evaluate(() => {
      const { prototype } = globalThis.CanvasRenderingContext2D;
      const { fillText } = prototype;
      globalThis.labels = [];
      prototype.fillText = function (text, ...place) {
        globalThis.labels.push(text);
        fillText.call(this, text, ...place);
      };
    });
    await ui.drop(page, ui.saved("long.csv", csvOf(["a,0,600000000000000,64", "b,5,900000000000000,64"])));
    await button(page, "Zoom in: offset").waitFor();
    await expect.poll(() => page.evaluate(() => globalThis.labels)).toContain("400,000,000,000,000");
  });

  it("gives no verdict, and no offsets, for settings that have not been packed", async () => {
    const page = await ui.openPage(PACKING_URL, TOUCH_PHONE);
    await ui.choose(page, ui.saved("two.csv", csvOf(["a,0,2,100", "b,1,3,200"])));
    await packWith(page, { Capacity: "1KiB" });
    await verdict(page).toContain("Fits in 1 KiB");
    await field(page, "Capacity").fill("24");
    await verdict(page).toContain("No verdict for these settings");
    expect(await button(page, "Download offsets").isDisabled()).toBe(true);
    const hint = page.locator(".unit-hint");
    await expectInWindow(hint);
    const [hintBox, packBox] = [await hint.boundingBox(), await button(page, "Pack").boundingBox()];
    expect(hintBox.y).toBeGreaterThanOrEqual(packBox.y + packBox.height);
    await button(page, "keep bytes").click();
    await textOf(hint).toBe("");
    await packWith(page, { Align: "3x" });
    await errors(page).toContain("Align");
    await verdict(page).toContain("No verdict for these settings");
    await packWith(page, { Align: "" });
    await verdict(page).toContain("Cannot fit in 24 B");
  });

  it("gives the command's verdict and offsets, and keeps what is typed", async () => {
    const page = await ui.openPage(PACKING_URL);
    await ui.drop(page, DECODER);
    const { peakBytes } = commandsAnswer(DECODER);
    await verdict(page).toContain(`(${bytesText(peakBytes)}), the smallest possible`);
    expect(await downloaded(page)).toBe(runCli(["pack", DECODER, "--out", "-"]).stdout);

    await packWith(page, { Capacity: `${peakBytes - 1}` });
    expect(commandsAnswer(DECODER, "--capacity", `${peakBytes - 1}`).outcome).toBe("cannot-fit");
    await verdict(page).toMatch(/^Cannot fit in .*: more than that is live at once/);

    const flags = ["--capacity", "64MiB", "--align", "2MiB"];
    await packWith(page, { Capacity: "64MiB", Align: "2MiB" });
    await verdict(page).toMatch(/^Fits in 64 MiB/);
    await verdict(page).toContain(bytesText(commandsAnswer(DECODER, ...flags).peakBytes));
    expect(await downloaded(page)).toBe(runCli(["pack", DECODER, ...flags, "--out", "-"]).stdout);

    await page.reload();
    await textOf(page.locator(".drop-zone .notice")).toContain("decoder-layer.csv");
    await ui.drop(page, DECODER);
    await verdict(page).toMatch(/^Fits in 64 MiB/);
    expect(await field(page, "Align").inputValue()).toBe("2MiB");
  });

  it("reads snapshots, plans, RMM logs and odd names as the command does", async () => {
    const log =
      "Thread,Time,Action,Pointer,Size,Stream\n1,1,allocate,0x100,256,0\n1,2,allocate,0x200,64,0x7\n1,3,free,0x100,256,0";
    const paths = [
      ui.fixture("pytorch-batches/mlp.batch2.pickle.gz"),
      ui.saved("plan.jsonl", '{"memtwin":1}\n{"op":"alloc","id":"a","bytes":4096}\n{"op":"alloc","id":"b","bytes":8}'),
      ui.saved("rmm.dev0", log),
      ui.saved("names.csv", csvOf([`${ui.MARKUP},-5,2,0`, '"a, ""b""",1,3,8'])),
    ];
    const page = await ui.openPage(PACKING_URL);
    for (const path of paths) {
      await ui.drop(page, path);
      await textOf(page.locator(".packing .file-name h2")).toBe(path.split("/").at(-1));
      const { buffers, notes } = commandsAnswer(path);
      await textOf(page.locator(".buffer-table h2")).toBe(`${buffers.length.toLocaleString("en-US")} buffers`);
      await textOf(page.locator(".packing > .notice:not(:has(.headline))")).toBe(notes.join("\n"));
      expect(await downloaded(page)).toBe(runCli(["pack", path, "--out", "-"]).stdout);
    }
    await textOf(page.locator(".buffer-table button.name").first()).toBe(ui.MARKUP);

    await ui.drop(page, ui.saved("two.json", smallSnapshot({ first: "load", second: "step", devices: 2 })));
    await textOf(page.locator(".packing")).toContain("This is device 1.");
    await packWith(page, { Device: "0" });
    await textOf(page.locator(".packing")).toContain("This is device 0.");
  });

  it("keeps the layout on show through a bad file and a bad setting", async () => {
    const page = await ui.openViewOf([DECODER, "--capacity", "16MiB", "--time", "90s"]);
    await verdict(page).toMatch(/^Fits in 16 MiB/);
    await textOf(page.locator(".packing option:checked")).toBe("90 s");
    const bad = ui.saved("bad.csv", csvOf(["a,0,2,1", "b,3,1,1"]));
    await ui.drop(page, bad);
    await errors(page).toBe(ui.complaintOf("pack", bad));
    await packWith(page, { Align: "3" });
    await errors(page).toContain("power of two");
    await verdict(page).toContain("No verdict for these settings");
    await textOf(page.locator(".packed-arena .legend")).toContain("Capacity, 16 MiB");

    // The wrong setting is kept, and must not lock its file out.
    await page.reload();
    await errors(page).toContain("power of two");
    await field(page, "Align").fill("4");
    await errors(page).toBe("");
  });

  it("reaches each buffer by keys, by the table and by touch", async () => {
    const page = await ui.openPage(PACKING_URL, PHONE);
    // `speck` is far smaller than a pixel.
    await ui.choose(
      page,
      ui.saved("three.csv", csvOf(["early,0,500,1048576", "late,500,1000,1048576", "speck,700,701,1"])),
    );
    const area = page.locator(".arena-map .area");
    const { width, height } = await area.boundingBox();
    await area.tap({ position: { x: 0.75 * width, y: height / 2 } });
    await picked(page).toMatch(/^late: 1 MiB .* live from 500 to 1,000$/);
    await button(page, "Previous buffer").tap();
    await picked(page).toMatch(/^early: /);

    await area.press("Shift+ArrowLeft");
    await picked(page).toMatch(/^speck: 1 B /);
    await button(page, "Show all").tap();
    await field(page, "Filter").fill("LAT");
    await textOf(page.locator(".buffer-table button.name")).toBe("late");
    await button(page, "late").tap();
    await picked(page).toMatch(/^late: /);
  });

  it("shows 100,000 buffers while it searches, and keeps them when it is stopped", async () => {
    const path = ui.saved("hard.csv", hardWorkload(100_000));
    const { lowerBoundBytes } = commandsAnswer(path, "--time", "1ms");
    const page = await ui.openViewOf([path, "--capacity", `${lowerBoundBytes}`, "--time", "1h"]);
    await verdict(page).toMatch(/^Not known.*The search goes on/);
    await verdict(page).toContain(`${bytesText(lowerBoundBytes)}) that are live at once`);
    await button(page, "Stop").click();
    await verdict(page).toMatch(/^Not known.*The search was stopped/);

    const rectangles = await page.evaluate(async () => {
      const { fillRect } = CanvasRenderingContext2D.prototype;
      let count = 0;
      CanvasRenderingContext2D.prototype.fillRect = function (...box) {
        count++;
        fillRect.apply(this, box);
      };
      document.querySelector(".arena-map .area").dispatchEvent(new KeyboardEvent("keydown", { key: "0" }));
      await new Promise((resolve) => setTimeout(resolve));
      return count;
    });
    // Most of them are thinner than a pixel, and cost no painting.
    expect(rectangles).toBeGreaterThan(1000);
    expect(rectangles).toBeLessThan(20_000);
    await button(page, "Previous buffer").click();
    await picked(page).toMatch(/^b99999: /);

    await page.getByRole("combobox", { name: "Time" }).selectOption("1 s");
    await button(page, "Pack").click();
    await verdict(page).toMatch(/^Not known.*try a longer Time/);
  });
});
