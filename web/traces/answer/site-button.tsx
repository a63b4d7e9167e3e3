import type { VNode } from "preact";
import { Wrappable } from "../../ui/wrappable.js";
import type { Stage } from "../stage.js";

/** A call site's name, which marks its blocks on the map. */
export function SiteButton({ site, stage }: { site: string; stage: Stage }): VNode {
  const isMarked = site === stage.site;
  return (
    <button
      type="button"
      class="link name"
      aria-pressed={isMarked}
      onClick={() => stage.setSite(isMarked ? undefined : site)}
    >
      <span>
        <Wrappable text={site} />
      </span>
    </button>
  );
}
