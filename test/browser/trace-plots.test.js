import { describe, expect, it } from "vitest";
import { writeSnapshot } from "../../bench/workloads/snapshot.js";
import { formatSize } from "../../src/index.js";
import { paletteOf } from "../../web/traces/palette.js";
import * as ui from "./support/page.js";
import { smallSnapshot } from "./support/small-snapshot.js";
import { inSight, OOM, openTrace, painted } from "./support/traces.js";

const { button, MARKUP, openPage, saved, textOf } = ui;

/** The window's point that lies at these shares of the map, from the left and from the bottom. */
async function pointAt(page, across, up) {
  await page.locator(".ranking").waitFor();
  await page.locator(".recording .map .area").scrollIntoViewIfNeeded();
  const { x, y, width, height } = await page.locator(".recording .map .area").boundingBox();
  return [x + across * width, y + (1 - up) * height];
}

async function colourAt(page, across, up) {
  await painted(page);
  return page.locator(".recording .map canvas").evaluate(
    (canvas, [x, y]) => {
      const { left, top } = canvas.getBoundingClientRect();
      const pixel = new OffscreenCanvas(1, 1).getContext("2d");
      pixel.drawImage(canvas, Math.round(left - x), Math.round(top - y));
      return [...pixel.getImageData(0, 0, 1, 1).data.subarray(0, 3)];
    },
    await pointAt(page, across, up),
  );
}

describe("the plots of a trace", () => {
  it("draws each block where it lay, and tells its size and call site as text", async () => {
    const page = await ui.openViewOf([saved("small.json", smallSnapshot({ first: "load", second: MARKUP }))]);
    const { blocks, faded } = paletteOf(false);
    // The site that holds its memory for longer gets the first colour.
    expect(await colourAt(page, 0.9, 0.5)).toEqual(blocks[0]);
    expect(await colourAt(page, 0.5, 0.1)).toEqual(blocks[1]);
    expect(blocks).not.toContainEqual(await colourAt(page, 0.9, 0.1));

    await page.mouse.move(...(await pointAt(page, 0.9, 0.5)));
    await textOf(page.getByRole("tooltip")).toContain(
      `8 MiB block, for a request of 8.00 MiB (8,388,508 bytes)train.py:7 ${MARKUP}`,
    );
    await page.mouse.move(...(await pointAt(page, 0.9, 0.1)));
    await textOf(page.getByRole("tooltip")).toContain("Free here, in a segment of 20 MiB");
    await page.mouse.click(...(await pointAt(page, 0.4, 0.1)));
    await textOf(page.locator(".picked pre")).toBe("train.py:7 load");
    await textOf(page.locator(".sites h2, .sites button")).toBe(
      `Live after event 3\ntrain.py:7 load\ntrain.py:7 ${MARKUP}`,
    );

    await button(page, "train.py:7 load").click();
    await expect.poll(() => colourAt(page, 0.9, 0.5)).toEqual(faded);
    expect(await colourAt(page, 0.5, 0.1)).toEqual(blocks[1]);
  });

  it("zooms and pans by wheel, drag and keys", async () => {
    const page = await openTrace(OOM);
    await page.mouse.move(...(await pointAt(page, 0.5, 0.5)));
    await page.mouse.wheel(0, -240);
    await inSight(page).toMatch(/^Events 39\d to 1,19\d /);
    await page.mouse.down();
    await page.mouse.move(...(await pointAt(page, 0.75, 0.5)), { steps: 4 });
    await page.mouse.up();
    await inSight(page).toMatch(/^Events (19\d|200) to 99\d /);

    await page.locator(".map .area").focus();
    for (const key of ["0", "+", "ArrowRight"]) await page.keyboard.press(key);
    await inSight(page).toBe("Events 556 to 1,353 of 1,591.");
    await page.keyboard.press("Enter");
    await textOf(page.locator(".sites h2")).toBe("Live after event 954");
  });

  it("opens and pans a million events", async () => {
    const path = ui.saved("million.pickle", "");
    const { events, peakReservedBytes } = writeSnapshot(path, { events: 1_000_000 });
    const page = await openPage();
    await ui.choose(page, path);
    await painted(page);
    await textOf(ui.figure(page, "Peak reserved").locator(".value")).toBe(formatSize(peakReservedBytes));
    await page.locator(".map .area").focus();
    for (const key of ["+", "ArrowRight", "ArrowRight", "ArrowRight"]) await page.keyboard.press(key);
    const [half, all] = [Math.floor(events / 2), events].map((event) => event.toLocaleString("en-US"));
    await inSight(page).toBe(`Events ${half} to ${all} of ${all}.`);
    await painted(page);
  });

  it("shows the final state of a snapshot with no history, with the command line's message", async () => {
    const snapshot = JSON.parse(smallSnapshot({ first: "a", second: MARKUP }));
    const path = saved("still.json", JSON.stringify({ ...snapshot, device_traces: [] }));
    const page = await ui.openViewOf([path]);
    await textOf(page.locator(".notice.warn")).toBe(ui.complaintOf("replay", path));
    await textOf(page.locator(".figure .detail")).toBe("8,388,508 bytes\n8,388,608 bytes\n20,971,520 bytes\n0 bytes");
    await textOf(page.locator(".segments .heap b")).toBe(`free\ntrain.py:7 ${MARKUP}\nfree`);
    await ui.drop(page, OOM);
    await painted(page);
  });
});
