// Whether a user can see a thing, and get at it with a finger.
import axe from "axe-core";
import { expect } from "vitest";

export const TOUCH_PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true };

/** Waits until all of an element is inside the window. */
export async function expectInWindow(locator) {
  const overhang = () =>
    locator.evaluate((element) => {
      const { left, top, right, bottom } = element.getBoundingClientRect();
      return Math.max(-left, -top, right - document.documentElement.clientWidth, bottom - innerHeight);
    });
  await locator.waitFor();
  await expect.poll(overhang).toBeLessThan(1);
}

export async function expectAccessible(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => globalThis.axe.run());
  expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`)).toEqual([]);
  const { width } = page.viewportSize();
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(width);
}

/** Puts fingers down at `points`, each `[x, y]`, and moves them all by `down` pixels. */
export async function swipe(page, points, down) {
  const session = await page.context().newCDPSession(page);
  const send = (type, share) =>
    session.send("Input.dispatchTouchEvent", {
      type,
      touchPoints: type === "touchEnd" ? [] : points.map(([x, y], id) => ({ id, x, y: y + share * down })),
    });
  await send("touchStart", 0);
  for (let step = 1; step <= 8; step++) await send("touchMove", step / 8);
  // A finger that rests before it lifts flings nothing, so the next tap does not just stop the page.
  await page.waitForTimeout(200);
  await send("touchMove", 1);
  await send("touchEnd");
}
