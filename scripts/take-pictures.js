// Renews docs/images from the built page. Each picture is one view with its example.
import { pathToFileURL } from "node:url";
import { chromium } from "playwright";
import { findChromium, HOW_TO_GET_CHROMIUM } from "../bench/harness/chromium.js";

/** `awaited` lists what must be on the page before the picture is taken. It ends below the element `downTo`. */
const PICTURES = [
  { name: "playground", view: "plans", downTo: ".fills-window", awaited: [".verdict[aria-busy=false]", ".heap .used"] },
  { name: "traces", view: "traces", downTo: ".what-if .run", awaited: [".ranking", ".what-if .map.painted"] },
  { name: "compare", view: "compare", downTo: ".compared-run", awaited: [".compared-run canvas"] },
  { name: "packing", view: "packing", downTo: "main", awaited: [".arena-map canvas"] },
];
/** Pictures are painted a few frames after their elements appear. */
const SETTLING_MS = 1500;

if (!findChromium()) throw new Error(HOW_TO_GET_CHROMIUM);
const browser = await chromium.launch({ executablePath: findChromium() });
try {
  for (const { name, view, downTo, awaited } of PICTURES) {
    const page = await browser.newPage({ viewport: { width: 1360, height: 768 }, deviceScaleFactor: 1.25 });
    await page.goto(`${pathToFileURL("dist/playground.html")}#${view}`);
    if (view !== "plans") await page.getByRole("button", { name: "Open an example" }).click();
    for (const selector of awaited) await page.locator(selector).first().waitFor();
    await page.mouse.move(0, 0);
    await page.waitForTimeout(SETTLING_MS);
    const { y, height } = await page.locator(`${downTo}:visible`).first().boundingBox();
    const clip = { x: 0, y: 0, width: 1360, height: y + height + 10 };
    await page.screenshot({ path: `docs/images/${name}.png`, fullPage: true, clip });
  }
} finally {
  await browser.close();
}
