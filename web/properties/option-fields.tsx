import type { VNode } from "preact";
import { CheckField, SelectField, TextField } from "../ui/parts.js";
import {
  COUNT_OPTIONS,
  DEFAULT_RUNS,
  POLICIES,
  type RareOption,
  SIZE_OPTIONS,
  SWITCHES,
  type TypedOptions,
} from "./options.js";

interface Props {
  readonly options: TypedOptions;
  readonly onChange: (some: Partial<TypedOptions>) => void;
}

const RARE_FIELDS = Object.entries({ ...SIZE_OPTIONS, ...COUNT_OPTIONS }) as [RareOption, string][];

export const countRareOptions = (options: TypedOptions): number =>
  RARE_FIELDS.filter(([name]) => options[name]?.trim()).length + SWITCHES.filter((name) => !options[name]).length;

export function UsualFields({ options, onChange }: Props): VNode {
  return (
    <>
      <TextField label="Seed" placeholder="random" value={options.seed} onInput={(seed) => onChange({ seed })} />
      <TextField
        label="Runs"
        placeholder={String(DEFAULT_RUNS)}
        value={options.runs}
        onInput={(runs) => onChange({ runs })}
      />
      <TextField label="Align" placeholder="1" value={options.align} onInput={(align) => onChange({ align })} />
      <SelectField
        label="Policy"
        value={options.policy}
        choices={[["", "not checked"], ...POLICIES.map((policy) => [policy, policy] as const)]}
        onChange={(policy) => onChange({ policy })}
      />
    </>
  );
}

export function RareFields({ options, onChange }: Props): VNode {
  return (
    <div class="toolbar rare-options">
      {RARE_FIELDS.map(([name, usual]) => (
        <TextField
          label={name}
          placeholder={usual}
          value={options[name] ?? ""}
          onInput={(text) => onChange({ [name]: text })}
        />
      ))}
      {SWITCHES.map((name) => (
        <CheckField label={name} checked={options[name]} onChange={(isOn) => onChange({ [name]: isOn })} />
      ))}
    </div>
  );
}
