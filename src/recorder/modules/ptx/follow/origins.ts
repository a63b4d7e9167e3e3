// An _origin_ is a value that comes from outside a kernel's own arithmetic, and may therefore be an address.
import type { Field } from "../../module.js";
import type { Datum, Routine } from "../text/unit.js";

/** One of several slots of the parameters, chosen by an index: from `offset` on, in steps of `stride`. */
export interface Slots extends Field {
  readonly stride: number;
  /** The bounds of the parameter that they lie in. */
  readonly start: number;
  readonly end: number;
}

type Source =
  | ({ readonly kind: "field" } & Field)
  | ({ readonly kind: "slots" } & Slots)
  | { readonly kind: "variable"; readonly datum: Datum }
  | { readonly kind: "routine"; readonly routine: Routine }
  /** Any value that is loaded through `root`, directly or through further pointers. */
  | { readonly kind: "loaded"; readonly root: Origin }
  /** `heap` is what `malloc` returns, and `foreign` is what an unknown function returns. */
  | { readonly kind: "heap" | "foreign" };

export type Origin = Source & { readonly id: number };

/** Whether it has all the bytes of an address. */
export const isWide = (origin: Origin): boolean => !("bytes" in origin) || origin.bytes === 8;

/** Makes each origin of one kernel once, so that they can be compared. */
export class Origins {
  private readonly all = new Map<unknown, Origin>();
  readonly heap = this.once("heap", { kind: "heap" });
  readonly foreign = this.once("foreign", { kind: "foreign" });

  field(offset: number, bytes: number): Origin {
    return this.once(offset * 16 + bytes, { kind: "field", offset, bytes });
  }

  slots(slots: Slots): Origin {
    return this.once([slots.offset, slots.bytes, slots.stride, slots.start, slots.end].join(), {
      kind: "slots",
      ...slots,
    });
  }

  of(definition: Datum | Routine): Origin {
    return this.once(
      definition,
      definition.kind === "datum" ? { kind: "variable", datum: definition } : { kind: "routine", routine: definition },
    );
  }

  loadedThrough(root: Origin): Origin {
    return root.kind === "loaded" ? root : (this.all.get(root) ?? this.once(root, { kind: "loaded", root }));
  }

  private once(key: unknown, source: Source): Origin {
    let origin = this.all.get(key);
    if (!origin) this.all.set(key, (origin = { id: this.all.size, ...source }));
    return origin;
  }
}
