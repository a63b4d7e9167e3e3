import type { VNode } from "preact";
import { grouped, plural } from "../../ui/numbers.js";
import { LinkButton } from "../../ui/link-button.js";
import type { ShownGroup } from "../worker/finding-index.js";
import type { Selection } from "./use-selection.js";

interface GroupProps {
  readonly group: ShownGroup;
  readonly selection: Selection;
  readonly onMore: () => void;
}

/** Where a group's later findings stand. Each has its message, since with no sites one may be another bug. */
function Repeats({ group: { count, repeats }, selection, onMore }: GroupProps): VNode {
  const rest = count - 1 - repeats.length;
  return (
    <div class="others">
      <p>
        <b>{plural(count, "time")} in all.</b> After the first, on:
      </p>
      <ul>
        {repeats.map(({ position, line, message }) => (
          <li class="other">
            <LinkButton onClick={() => selection.select(position, line)}>line {line}</LinkButton>
            <span class="muted">{message}</span>
          </li>
        ))}
      </ul>
      {rest > 0 && <LinkButton onClick={onMore}>and {grouped(rest)} more</LinkButton>}
    </div>
  );
}

export function Group(props: GroupProps): VNode {
  const { group, selection } = props;
  const { position, kind, message, places, fix } = group.finding;
  return (
    <li class="finding" aria-current={position === selection.position}>
      <p>
        <span class={group.isWarning ? "badge warn" : "badge"}>{group.isWarning ? `warning: ${kind}` : kind}</span>{" "}
        {message}
      </p>
      <ul>
        {places.map(({ line, text, site, thread }) => (
          <li class="place">
            <LinkButton onClick={() => selection.select(position, line)}>line {line}</LinkButton>
            <code>
              {site && <b class="site">{site}</b>} {text}
              {thread !== undefined && <span class="muted"> in thread {thread}</span>}
            </code>
          </li>
        ))}
      </ul>
      <p class="muted">{fix}</p>
      {group.count > 1 && <Repeats {...props} />}
    </li>
  );
}
