import type { VNode } from "preact";

const RING = "M8 1.5a6.5 6.5 0 1 0 0 13a6.5 6.5 0 0 0 0-13z";
const PATHS = {
  good: `${RING}M5.2 8.2l2 2l3.6-4`,
  info: `${RING}M8 7.4v3.8M8 5v.1`,
  warn: "M8 2l6.5 11.5h-13zM8 6.5v3.2M8 11.6v.1",
  bad: `${RING}M5.7 5.7l4.6 4.6M10.3 5.7l-4.6 4.6`,
  first: "M4 3.5v9M12 3.5L7.5 8l4.5 4.5",
  previous: "M10 3.5L5.5 8l4.5 4.5",
  next: "M6 3.5L10.5 8L6 12.5",
  up: "M3.5 10L8 5.5l4.5 4.5",
  down: "M3.5 6L8 10.5L12.5 6",
  last: "M12 3.5v9M4 3.5L8.5 8L4 12.5",
  plus: "M8 3.5v9M3.5 8h9",
  close: "M4 4l8 8M12 4l-8 8",
  minus: "M3.5 8h9",
  swap: "M2.5 5h11M10.5 2l3 3l-3 3M13.5 11h-11M5.5 8l-3 3l3 3",
  open: "M8 10.5v-8M5 5.3l3-3l3 3M2.5 10v3.5h11V10",
  theme: `${RING}M8 1.5v13M8 4.5l3-2M8 8l5.3-3.6M8 11.5l6.4-4.3`,
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): VNode {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

export function IconButton(props: { icon: IconName; label: string; onClick: () => void }): VNode {
  return (
    <button type="button" class="square" aria-label={props.label} title={props.label} onClick={props.onClick}>
      <Icon name={props.icon} />
    </button>
  );
}
