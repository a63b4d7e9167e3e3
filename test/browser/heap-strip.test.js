import { describe, expect, it } from "vitest";
import { safetensorsFile } from "../support/checkpoints.js";
import * as ui from "./support/page.js";
import { expectAccessible, expectInWindow, swipe, TOUCH_PHONE } from "./support/reach.js";

const { textOf } = ui;

/** A buffer map of one strip, on which the second and third tensors share a pixel. */
async function openStrip(options) {
  const tensor = (from, to) => ({ dtype: "U8", shape: [to - from], data_offsets: [from, to] });
  const header = { wide: tensor(0, 100_000), one: tensor(100_000, 100_001), two: tensor(100_001, 100_003) };
  const page = await ui.openPage(ui.PAGE_URL, options);
  await ui.choose(page, ui.saved("narrow.safetensors", safetensorsFile(header, 100_003)));
  return { page, strip: page.getByRole("slider", { name: "The buffer from 0 B" }), readout: page.locator(".readout") };
}

const WIDE = "wide97.66 KiB (100,000 bytes) at offset 0";
const ONE = "one1 B at offset 100,000";
const TWO = "two2 B at offset 100,001";

describe("a heap's strip", () => {
  it("tells each piece to the keyboard and a screen reader, from one tab stop", async () => {
    const { page, strip, readout } = await openStrip();
    await page.getByLabel("Filter").focus();
    expect(await strip.locator("[data-index]").count()).toBe(2);
    for (const [key, shown, spoken] of [
      ["Tab", WIDE, "wide: 97.66 KiB (100,000 bytes) at 0"],
      ["ArrowRight", ONE, "one: 1 B at 100,000"],
      ["End", TWO, "two: 2 B at 100,001"],
      ["ArrowRight", TWO, "two: 2 B at 100,001"],
      ["ArrowLeft", ONE, "one: 1 B at 100,000"],
      ["Home", WIDE, "wide: 97.66 KiB (100,000 bytes) at 0"],
    ]) {
      await page.keyboard.press(key);
      await textOf(readout).toBe(shown);
      expect(await strip.getAttribute("aria-valuetext")).toBe(spoken);
    }
    await expectAccessible(page);
    await page.keyboard.press("Escape");
    await textOf(readout).toBe("");
    await page.keyboard.press("Tab");
    expect(await page.locator(".groups :focus").count()).toBe(1);
    await strip.hover();
    await textOf(page.getByRole("tooltip")).toBe(WIDE);
  });

  it("tells each piece to a finger, which can still scroll the page", async () => {
    const { page, strip, readout } = await openStrip(TOUCH_PHONE);
    await strip.tap();
    await textOf(readout).toBe(WIDE);
    for (const [name, shown] of [
      ["next", ONE],
      ["next", TWO],
      ["previous", ONE],
    ]) {
      await readout.locator(`.${name}`).tap();
      await textOf(readout).toBe(shown);
      await expectInWindow(readout);
    }
    await readout.locator(".close").tap();
    await textOf(readout).toBe("");
    const { x, y } = await strip.boundingBox();
    const before = await page.evaluate(() => scrollY);
    await swipe(page, [[x + 50, y + 15]], -100);
    await expect.poll(() => page.evaluate(() => scrollY)).toBeGreaterThan(before);
  });
});
