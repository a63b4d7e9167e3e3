import type { ComponentChildren, VNode } from "preact";
import { useId, useState } from "preact/hooks";

/** A titled panel. `tools` stand beside the title. */
export function Card(props: {
  title: string;
  class?: string;
  tools?: ComponentChildren;
  children: ComponentChildren;
}): VNode {
  const id = useId();
  return (
    <section class={`card ${props.class ?? ""}`} role="group" aria-labelledby={id}>
      <header>
        <h2 id={id}>{props.title}</h2>
        {props.tools}
      </header>
      {props.children}
    </section>
  );
}

/** A control with its label above it. */
export function Field(props: { label: string; class?: string; children: ComponentChildren }): VNode {
  return (
    <label class={`field ${props.class ?? ""}`}>
      <span>{props.label}</span>
      {props.children}
    </label>
  );
}

export function TextField(props: {
  label: string;
  value: string;
  onInput: (value: string) => void;
  placeholder?: string;
  class?: string;
  list?: string;
}): VNode {
  return (
    <Field label={props.label} class={props.class}>
      <input
        type="text"
        value={props.value}
        placeholder={props.placeholder}
        list={props.list}
        spellcheck={false}
        autocomplete="off"
        autocapitalize="off"
        onInput={(event) => props.onInput(event.currentTarget.value)}
      />
    </Field>
  );
}

export function CheckField(props: { label: string; checked: boolean; onChange: (checked: boolean) => void }): VNode {
  return (
    <label class="check">
      <input
        type="checkbox"
        checked={props.checked}
        onChange={(event) => props.onChange(event.currentTarget.checked)}
      />
      {props.label}
    </label>
  );
}

export function SelectField(props: {
  label: string;
  value: string;
  choices: readonly (readonly [value: string, text: string])[];
  onChange: (value: string) => void;
  class?: string;
}): VNode {
  const [, redraw] = useState({});
  const onChange = ({ currentTarget }: { currentTarget: HTMLSelectElement }): void => {
    props.onChange(currentTarget.value);
    // The owner may refuse the choice. Drawing again puts the select back to the value that holds.
    redraw({});
  };
  return (
    <Field label={props.label} class={props.class}>
      <select value={props.value} onChange={onChange}>
        {props.choices.map(([value, text]) => (
          <option key={value} value={value}>
            {text}
          </option>
        ))}
      </select>
    </Field>
  );
}

/** One headline number. A list of them stands in a `<dl class="figures">`. */
export function Figure(props: { label: string; value: string; detail?: ComponentChildren }): VNode {
  return (
    <div class="figure">
      <dt>{props.label}</dt>
      <dd class="value">{props.value}</dd>
      {props.detail && <dd class="detail">{props.detail}</dd>}
    </div>
  );
}

/** A key to a picture. Each entry is a swatch's class and what it means. */
export function Legend({ entries }: { entries: readonly (readonly [swatch: string, meaning: string])[] }): VNode {
  return (
    <ul class="legend">
      {entries.map(([swatch, meaning]) => (
        <li key={swatch}>
          <span class={`swatch ${swatch}`} />
          {meaning}
        </li>
      ))}
    </ul>
  );
}
