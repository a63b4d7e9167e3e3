import type { ComponentProps, VNode } from "preact";
import { LinkButton } from "./link-button.js";
import { plural } from "./numbers.js";
import { TextField } from "./parts.js";

/** No card has more GiB than this. A larger bare number is more likely the MiB that nvidia-smi prints. */
const MOST_GIB = 512;
const MOST_MIB = MOST_GIB * 1024;

/** A field for the size of a GPU's memory. A bare number counts bytes, which for a small one is seldom what is meant. */
export function SizeField(props: ComponentProps<typeof TextField>): VNode {
  const digits = /^\s*(\d+)\s*$/.exec(props.value)?.[1];
  const bytes = Number(digits);
  const meant = `${digits}${bytes <= MOST_GIB ? "GiB" : "MiB"}`;
  return (
    <div class={`size-field ${props.class ?? ""}`}>
      <TextField {...props} />
      {bytes > 0 && bytes <= MOST_MIB && (
        <p class="unit-hint" role="status">
          With no unit, this is {plural(bytes, "byte")}.{" "}
          <LinkButton onClick={() => props.onInput(meant)}>Use {meant}</LinkButton>
          {" or "}
          <LinkButton onClick={() => props.onInput(`${digits}B`)}>keep bytes</LinkButton>
        </p>
      )}
    </div>
  );
}
