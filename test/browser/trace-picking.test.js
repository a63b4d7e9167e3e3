import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { readSnapshot } from "../../src/formats/index.js";
import { formatSize, memoryOverTime, snapshotHistory } from "../../src/index.js";
import { neighbourOf } from "../../web/traces/worker/neighbours.js";
import { sceneOf } from "../../web/traces/worker/scene.js";
import * as ui from "./support/page.js";
import { expectAccessible, expectInWindow, swipe, TOUCH_PHONE } from "./support/reach.js";
import { smallSnapshot } from "./support/small-snapshot.js";
import { inSight, OOM, openTrace, painted } from "./support/traces.js";

const { button, MARKUP, saved, textOf } = ui;
const MIB = 2 ** 20;

const stackOf = (page) => textOf(page.locator(".picked pre > div"));
const markedOf = (page) => textOf(page.locator(".recording .marked-event dd"));

/** The small snapshot, after `edit` has changed it. */
function edited(edit) {
  const snapshot = JSON.parse(smallSnapshot({ first: "first", second: "second" }));
  edit(snapshot, snapshot.device_traces[0], snapshot.segments[0].blocks);
  return saved("edited.json", JSON.stringify(snapshot));
}

/** Its last events allocate and free two blocks at the top of the segment, each far thinner than a pixel. */
const withSlivers = () =>
  edited((_, trace) => {
    const sliver = (action, at) => ({
      action,
      addr: trace[0].addr + 16 * MIB + 512 * at,
      size: 512,
      stream: 0,
      frames: [{ filename: "train.py", line: 9, name: `sliver${at}` }],
    });
    for (const action of ["alloc", "free_requested", "free_completed"])
      trace.push(sliver(action, 0), sliver(action, 1));
  });

/** The sheet, the start of its stack and what is picked are all in the window, and the sheet is below the pick. */
async function expectSheetBeside(page, picked) {
  for (const part of [page.locator(".picked"), page.locator(".picked .frames :is(div, p)").first(), picked]) {
    await expectInWindow(part);
  }
  const overlap = async () => {
    const { y, height } = await picked.boundingBox();
    return y + height - (await page.locator(".picked").boundingBox()).y;
  };
  await expect.poll(overlap).toBeLessThanOrEqual(0);
}

describe("marking an event", () => {
  it("reaches both ends by keys and buttons, with the library's counters", async () => {
    const counters = memoryOverTime(snapshotHistory(await readSnapshot(readFileSync(OOM))));
    const page = await openTrace(OOM);
    const expectMarked = (event) =>
      markedOf(page).toBe(
        [
          event.toLocaleString("en-US"),
          ...["reserved", "allocated", "requested"].map((name) => formatSize(counters[`${name}Bytes`][event])),
        ].join("\n"),
      );
    await page.locator(".chart .area").focus();
    for (const key of ["0", "+", "+"]) await page.keyboard.press(key);
    for (const [key, event] of [
      ["Home", 0],
      ["Shift+ArrowLeft", 0],
      ["Shift+ArrowRight", 1],
      ["End", 1590],
      ["Shift+ArrowRight", 1590],
      ["Shift+ArrowLeft", 1589],
    ]) {
      await page.keyboard.press(key);
      await expectMarked(event);
    }
    await inSight(page).toBe("Events 1,193 to 1,591 of 1,591.");
    for (const [name, event] of [
      ["First", 0],
      ["Next", 1],
      ["Last", 1590],
      ["Previous", 1589],
    ]) {
      await button(page, `${name} event`).click();
      await expectMarked(event);
    }
  });

  it("gives the counters before the first event, where a trace starts at its peak", async () => {
    const page = await openTrace(edited((_, trace) => trace.splice(0, 3)));
    await button(page, "Peak reserved").click();
    await textOf(page.locator(".marked-event dt").first()).toBe("before event");
    await markedOf(page).toBe("0\n20 MiB\n16 MiB\n16.00 MiB");
  });
});

describe("picking a block", () => {
  it("steps through each block of a real trace once, in either direction", async () => {
    const snapshot = await readSnapshot(readFileSync(ui.fixture("pytorch-profiler/profiled.trace.json.gz")));
    const history = snapshotHistory(snapshot);
    const scene = sceneOf(snapshot, history);
    const walk = (moment, way) => {
      const ids = [];
      for (let block; (block = neighbourOf(scene, block, moment, way));) ids.push(block.id);
      return ids;
    };
    const { bytes, startEvent, endEvent } = history.blocks;
    const byId = (ids) => ids.toSorted((one, other) => one - other);
    const all = [...bytes.keys()].filter((id) => bytes[id] > 0);
    expect(all.filter((id) => startEvent[id] < 0).length).toBeGreaterThan(1);
    expect(byId(walk(-1, "later"))).toEqual(all);
    expect(walk(history.eventCount, "earlier")).toEqual(walk(-1, "later").reverse());
    expect(byId(walk(900, "above"))).toEqual(all.filter((id) => startEvent[id] <= 900 && 900 < endEvent[id]));
    expect(walk(900, "below")).toEqual(walk(900, "above").reverse());
  });

  it("reaches every block by keys, in time and by address", async () => {
    const page = await openTrace(withSlivers());
    await page.locator(".map .area").focus();
    await page.keyboard.press("Home");
    for (const [way, name] of [
      ["Right", "7 first"],
      ["Right", "7 second"],
      ["Down", "7 first"],
      ["Up", "7 second"],
      ["Right", "9 sliver0"],
      ["Right", "9 sliver1"],
      ["Right", "9 sliver1"],
      ["Down", "9 sliver0"],
      ["Down", "7 second"],
      ["Left", "7 first"],
    ]) {
      await page.keyboard.press(`Shift+Arrow${way}`);
      await stackOf(page).toBe(`train.py:${name}`);
    }
    // Keys that come faster than the worker answers all count.
    await page.locator(".map .area").evaluate((area) => {
      for (let step = 0; step < 3; step++)
        area.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight", shiftKey: true }));
    });
    await stackOf(page).toBe("train.py:9 sliver1");
    await expectAccessible(page);
    await page.keyboard.press("Escape");
    await stackOf(page).toBe("");
  });

  it("reaches a sliver by touch, and leaves one finger to scroll the page", async () => {
    const page = await ui.openPage(ui.PAGE_URL, TOUCH_PHONE);
    await ui.choose(page, withSlivers());
    await painted(page);
    const [area, ring] = [page.locator(".map .area"), page.locator(".pick-ring")];
    await area.tap();
    await stackOf(page).toBe("train.py:7 second");
    await expectSheetBeside(page, ring);
    await button(page, "Block allocated after").tap();
    await stackOf(page).toBe("train.py:9 sliver0");
    await button(page, "Zoom to it").tap();
    await expect.poll(async () => (await ring.boundingBox()).height).toBeGreaterThan(20);
    await expectSheetBeside(page, ring);
    await expectAccessible(page);
    await button(page, "Zoom out").tap();
    await expect.poll(async () => (await ring.boundingBox()).height).toBeLessThan(3);
    await button(page, "Zoom to it").tap();
    await button(page, "Zoom out").waitFor();

    const heightInMap = async () => (await ring.boundingBox()).y - (await area.boundingBox()).y;
    const [{ x, y }, height, scrolled] = [
      await ring.boundingBox(),
      await heightInMap(),
      await page.evaluate(() => scrollY),
    ];
    await swipe(
      page,
      [
        [x - 60, y],
        [x + 20, y],
      ],
      -48,
    );
    await expect.poll(heightInMap).toBeCloseTo(height - 48, -1);
    await swipe(page, [[x, y]], 100);
    await expect.poll(() => page.evaluate(() => scrollY)).toBeLessThan(scrolled);
    await button(page, "Close the details").tap();
    await stackOf(page).toBe("");
  });

  it("opens the stack in view and clear of the block, in every desktop window, with a what-if or none", async () => {
    const path = saved("small.json", smallSnapshot({ first: "first", second: "second" }));
    for (const [args, panes] of [
      [[], ["recording"]],
      [
        ["--config", "max_split_size_mb:64"],
        ["recording", "what-if"],
      ],
    ]) {
      const page = await ui.openViewOf([path, ...args]);
      await painted(page, panes.at(-1));
      await page.locator(".ranking").waitFor();
      for (const [width, height] of [
        [1280, 720],
        [1440, 900],
        [1920, 1080],
      ]) {
        await page.setViewportSize({ width, height });
        for (const pane of panes) {
          await painted(page, pane);
          const area = page.locator(`.${pane} .map .area`);
          // The worst case: the block is at the very bottom of the window, where the sheet opens.
          await area.evaluate((element) => element.scrollIntoView({ block: "end" }));
          const box = await area.boundingBox();
          await area.click({ position: { x: 0.2 * box.width, y: box.height - 10 } });
          await expectSheetBeside(page, area.locator(".pick-ring"));
          await stackOf(page).toBe("train.py:7 first");
        }
        // Whatever grows above the map afterwards does not push the block under the sheet.
        await page.locator(".camera").evaluate((bar, pixels) => (bar.style.marginTop = `${pixels}px`), height);
        await expectSheetBeside(page, page.locator(".pick-ring"));
        await button(page, "Close the details").click();
        await stackOf(page).toBe("");
      }
    }
  });

  it("shows the stacks of a snapshot with no history, also as PyTorch 2.0 wrote them", async () => {
    const page = await ui.openPage(ui.PAGE_URL, TOUCH_PHONE);
    const path = edited((snapshot, _, blocks) => {
      snapshot.device_traces = [];
      const frames = [MARKUP, "main"].map((name) => ({ filename: "old.py", line: 3, name }));
      blocks[1] = { size: 8 * MIB, state: "active_allocated", history: [{ real_size: 5_000_000, frames }] };
    });
    await ui.choose(page, path);
    const strip = page.locator(".segments .heap");
    await strip.tap();
    await stackOf(page).toBe(`old.py:3 ${MARKUP}\nold.py:3 main`);
    await textOf(page.locator(".picked .facts")).toMatch(
      /\(5,000,000 bytes\).*Offset 8,388,608 in a segment of 20 MiB, at 0x7f0000800000/,
    );
    await expectSheetBeside(page, strip);
    await expectAccessible(page);
    await button(page, "Next in the segment").tap();
    await textOf(page.locator(".picked .facts")).toContain("4 MiB (4,194,304 bytes) free");
    await strip.press("ArrowLeft");
    await stackOf(page).toContain("main");
  });

  it("says how to record a stack that is missing, for each kind of file", async () => {
    const page = await ui.openPage();
    const snapshotCall = (stacks) => `torch.cuda.memory._record_memory_history(stacks="${stacks}")`;
    const bare = (each) => (each.frames = []);
    for (const [path, reason, call] of [
      [
        edited((_, trace, blocks) => [...trace, ...blocks].forEach(bare)),
        "No stacks were recorded",
        snapshotCall("python"),
      ],
      [edited((_, trace) => bare(trace[1])), "A backward pass runs no Python", snapshotCall("all")],
      [edited((_, trace) => trace.splice(0, 2)), "before recording began", snapshotCall("python")],
      [
        ui.fixture("pytorch-profiler/profiled.trace.json.gz"),
        "profil",
        "torch.profiler.profile(profile_memory=True, with_stack=True)",
      ],
    ]) {
      await ui.choose(page, path);
      await textOf(page.locator(".picked")).toBe("");
      await painted(page);
      await button(page, "First event").click();
      await button(page, "Pick a block").click();
      await button(page, "Block allocated before").click();
      await textOf(page.locator(".picked .how-to-record")).toContain(reason);
      await textOf(page.locator(".picked .how-to-record code")).toBe(call);
    }
    await ui.choose(
      page,
      edited((snapshot, _, blocks) => ((snapshot.device_traces = []), blocks.forEach(bare))),
    );
    await textOf(page.locator(".sites .how-to-record code")).toBe(snapshotCall("python"));
  });
});
