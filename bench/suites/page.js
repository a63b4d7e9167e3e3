// The playground on a trace of a million events and a plan of a million ops, in headless Chromium.
// A stall is the time between two frames.
import { join } from "node:path";
import { formatSize } from "memtwin";
import { chromium } from "playwright";
import { findChromium, HOW_TO_GET_CHROMIUM } from "../harness/chromium.js";
import { compare, skip } from "../harness/compare.js";
import { scratchFolder } from "../harness/machine.js";
import { describeGaps, frameGapsDuring } from "../harness/page-meters.js";
import { measurePlanView } from "../page/plan-view.js";
import { writeSnapshot } from "../workloads/snapshot.js";

const PAGE_URL = new URL("../../dist/playground.html", import.meta.url).href;
const DRAG_STEPS = 120;
const ROUNDS = 5;

async function measure(page, path, trace) {
  const painted = (pane = "recording") => page.locator(`.${pane} .map.painted`).waitFor();
  const inSight = () => page.locator(".in-sight").textContent();
  const peakReserved = () => page.locator(".recording .figure .value").nth(2).textContent();
  const press = (name) => page.getByRole("button", { name, exact: true }).click();
  const title = `A page with ${trace.events.toLocaleString("en-US")} events (${formatSize(trace.fileBytes)})`;

  await compare({
    work: `${title}: from choosing the file to the painted map`,
    rounds: ROUNDS,
    warmUps: 0,
    subject: {
      name: "open",
      prepare: () => page.goto(PAGE_URL),
      run: () => frameGapsDuring(page, () => page.setInputFiles("input[type=file]", path).then(() => painted())),
      check: async () => (await peakReserved()) === formatSize(trace.peakReservedBytes),
      note: describeGaps,
    },
  });

  // Half of the trace is the most that can be in sight and still be panned.
  const showMiddleHalf = async () => {
    await press("Show all");
    await press("Zoom in: time");
    await painted();
    return inSight();
  };
  const map = page.locator(".map .area");
  await compare({
    work: `${title}: the longest stall while dragging half of them`,
    rounds: ROUNDS,
    subject: {
      name: "pan",
      prepare: showMiddleHalf,
      async run(before) {
        await map.scrollIntoViewIfNeeded();
        const box = await map.boundingBox();
        const moveTo = (share, steps) => page.mouse.move(box.x + share * box.width, box.y + box.height / 2, { steps });
        await moveTo(0.7);
        await page.mouse.down();
        const gaps = await frameGapsDuring(page, () => moveTo(0.3, DRAG_STEPS));
        await page.mouse.up();
        return { before, gaps };
      },
      check: async ({ before }) => (await inSight()) !== before,
      seconds: ({ gaps }) => gaps.high / 1000,
      note: ({ gaps }) => describeGaps(gaps),
    },
  });

  await compare({
    work: `${title}: from a key that pans to the sharp map`,
    rounds: ROUNDS,
    subject: {
      name: "repaint",
      prepare: showMiddleHalf,
      run: (before) =>
        map.evaluate(async (area, text) => {
          const start = performance.now();
          area.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight" }));
          do await new Promise(requestAnimationFrame);
          while (!area.parentElement.classList.contains("painted"));
          return { before: text, seconds: (performance.now() - start) / 1000 };
        }, before),
      check: async ({ before }) => (await inSight()) !== before,
      seconds: ({ seconds }) => seconds,
    },
  });

  await page.getByLabel("Allocator settings").fill("expandable_segments:True");
  await compare({
    work: `${title}: from Replay to the painted what-if`,
    rounds: ROUNDS,
    warmUps: 0,
    subject: {
      name: "what-if",
      prepare: async () => (await page.locator(".what-if").count()) > 0 && press("Close what-if"),
      run: () => frameGapsDuring(page, () => press("Replay").then(() => painted("what-if"))),
      check: async () => (await page.locator(".what-if .figure .detail").first().textContent()) === "as recorded",
      note: describeGaps,
    },
  });
}

const executablePath = findChromium();
if (executablePath) {
  const path = join(scratchFolder(), "million.pickle");
  const trace = writeSnapshot(path, { events: 1_000_000 });
  const browser = await chromium.launch({ executablePath });
  try {
    console.log(`\nChromium ${browser.version()}, headless, 1440 × 900`);
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
    page.setDefaultTimeout(120_000);
    await measure(page, path, trace);
    await measurePlanView(page, PAGE_URL, ROUNDS);
  } finally {
    await browser.close();
  }
} else skip("A page with a million events", HOW_TO_GET_CHROMIUM);
