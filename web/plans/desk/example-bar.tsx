import type { ComponentChildren, VNode } from "preact";
import { SelectField } from "../../ui/parts.js";
import { EXAMPLES, type Variant } from "../examples.js";
import { isEdited, type Plan } from "./desk-state.js";
import type { Opener } from "./use-opener.js";

const CHOICES = EXAMPLES.map(({ id, title }) => [id, title] as const);

/** An edited example is the user's own plan. Fault and Fix stay, as ways back to the example. */
export function ExampleBar(props: { plan: Plan; opener: Opener; children: ComponentChildren }): VNode {
  const { plan, opener } = props;
  const { example } = plan.source;
  const variant = isEdited(plan) ? undefined : plan.source.variant;
  const shown = variant && example;
  const choose = (id: string): void => {
    const chosen = EXAMPLES.find((each) => each.id === id)!;
    void opener.showExample(chosen, "fault");
  };
  const button = (side: Variant, label: string): VNode => (
    <button type="button" aria-pressed={variant === side} onClick={() => void opener.showExample(example!, side)}>
      {label}
    </button>
  );
  return (
    <div class="toolbar examples">
      <SelectField
        label="Example"
        class="wide"
        value={shown?.id ?? ""}
        choices={shown ? CHOICES : [["", "Choose a fault…"], ...CHOICES]}
        onChange={choose}
      />
      {example && (
        <div class="joined" role="group" aria-label="Version of the example">
          {button("fault", "Fault")}
          {button("fix", "Fix")}
        </div>
      )}
      {shown && <p class="story">{shown[variant]}</p>}
      {props.children}
    </div>
  );
}
