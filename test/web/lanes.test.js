import { expect, it } from "vitest";
import { formatPlan, planTimeline } from "../../src/index.js";
import { LaneGeometry } from "../../web/plans/timeline/lane-geometry.js";
import { LaneIndex } from "../../web/plans/worker/lane-index.js";

it("keeps arrows apart while they run side by side to different steps", () => {
  const record = (event) => ({ op: "record", event });
  const sync = (event) => ({ op: "sync", event });
  const timeline = planTimeline(formatPlan([record("a"), record("b"), sync("a"), record("c"), sync("b"), sync("c")]));
  const index = new LaneIndex(timeline);
  const { lanes, links } = index.window(0, timeline.steps.length - 1);
  for (const width of [320, 1000]) {
    const geometry = new LaneGeometry(index.outline, lanes.length + 1, width);
    const [a, b, c] = links.map((link) => geometry.route(link, (step) => step).turnX);
    expect(a).not.toBe(b);
    expect(b).not.toBe(c);
    expect(c).toBe(a);
  }
});
