import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import axe from "axe-core";
import { describe, expect, it, onTestFinished } from "vitest";
import * as ui from "./support/page.js";
import { VIEWS } from "./support/places.js";

const { button, openPage, PAGE_URL, showView, textOf } = ui;

async function showExample(page, title) {
  const { hasDropZone, drawn } = VIEWS.find((each) => each.title === title);
  await showView(page, title);
  if (hasDropZone) await button(page, "Open an example").click();
  await ui.view(page).locator(drawn).first().waitFor();
}

describe("the page", () => {
  it.each([
    ["light, on a laptop", { colorScheme: "light" }],
    ["dark, on a laptop", { colorScheme: "dark" }],
    ["at a phone's width", { viewport: { width: 360, height: 740 }, hasTouch: true }],
  ])("fits its window and passes axe's rules in every view: %s", async (_, options) => {
    const page = await openPage(PAGE_URL, options);
    await page.evaluate(axe.source);
    for (const { title: name } of VIEWS) {
      await showExample(page, name);
      const { violations } = await page.evaluate(() => globalThis.axe.run());
      expect(
        violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
        name,
      ).toEqual([]);
      expect(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth), name).toBeLessThanOrEqual(0);
    }
  });

  it("follows the system's theme until it is switched, and then keeps the choice", async () => {
    const page = await openPage(PAGE_URL, { colorScheme: "dark" });
    const red = () => page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)));
    expect(await red()).toBeLessThan(50);
    await button(page, "Switch to light").click();
    await expect.poll(red).toBeGreaterThan(200);
    await page.reload();
    await button(page, "Switch to dark").waitFor();
    expect(await red()).toBeGreaterThan(200);
  });

  it("changes views by the arrow keys, and lets Tab through the editor", async () => {
    const page = await openPage();
    await page.locator(VIEWS[0].drawn).waitFor();
    await page.keyboard.press("Tab");
    for (const { title: name } of [...VIEWS.slice(1), VIEWS[0]]) {
      await page.keyboard.press("ArrowRight");
      await textOf(page.locator("[aria-selected=true]:focus")).toBe(name);
    }
    const reached = [];
    while (reached.length < 30 && reached.at(-1) !== "Last op") {
      await page.keyboard.press("Tab");
      reached.push(await page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent));
    }
    expect(reached).toEqual(expect.arrayContaining(["Fix", "Share", "Plan", "line 8", "Step", "Last op"]));
  });

  it("cannot make a request, even from the code that a user runs in it", async () => {
    let requests = 0;
    const server = createServer((_, response) => response.end(String(++requests))).listen(0, "127.0.0.1");
    onTestFinished(() => server.close());
    await once(server, "listening");
    const url = `http://127.0.0.1:${server.address().port}/`;

    const { page } = await ui.openWatched(`${PAGE_URL}#properties`);
    await showExample(page, "Property tests");
    await ui.replaceCode(
      page,
      "Allocator",
      `const get = new XMLHttpRequest(); get.open("GET", "${url}", false); get.send();`,
    );
    await button(page, "Run").click();
    await textOf(page.getByRole("alert")).toContain("NetworkError");
    await page.evaluate((address) => fetch(address, { mode: "no-cors" }).catch(() => undefined), url);
    expect(requests).toBe(0);
    expect(await (await fetch(url)).text()).toBe("1");
  });

  it("is what `memtwin view` writes with no file", async () => {
    await textOf((await ui.openViewOf([])).locator(".badge")).toBe("race");
  });

  it("is served on the loopback address by `npm run playground`", async () => {
    const server = spawn(process.execPath, ["scripts/serve-playground.js", "--port", "0"]);
    onTestFinished(() => server.kill());
    const [url] = /http:\/\/127\.0\.0\.1:\d+\//.exec(await once(server.stdout, "data"));
    await textOf((await openPage(url)).locator(".badge")).toBe("race");
    expect((await fetch(`${url}package.json`)).status).toBe(404);
  });
});
