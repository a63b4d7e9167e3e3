// What is known of a module whose kernels do not run.

/** What a kernel does with an address, as bits. native/no-gpu/driver/kernels has the same numbers. */
export const USE = {
  reads: 1,
  writes: 2,
  atomics: 4,
  /** The address goes where it cannot be followed, so anything may be done with it. */
  unknown: 8,
  /** Some of its accesses are volatile, relaxed, acquire or release, as those to a polled flag are. */
  signals: 16,
  /** It loads pointers from there, at any depth, and reads or writes through those. */
  readsBeyond: 32,
  writesBeyond: 64,
  /** An access may lie below the address, as with a negative index. */
  below: 128,
} as const;

/** A range of the bytes in which a launch's parameters lie, as in a struct. */
export interface Field {
  readonly offset: number;
  readonly bytes: number;
}

/** Eight bytes of the parameters that the kernel uses as an address. */
export interface Pointer {
  readonly offset: number;
  readonly use: number;
  /**
   * An integer parameter that offsets every access by `scale` bytes times its value, like `first` in `p[first + i]`.
   */
  readonly shift?: Field & { readonly scale: number };
}

export interface Kernel {
  readonly name: string;
  /** Where `pointers` come from: its PTX, or else the types in its name. */
  readonly basis: "ptx" | "name";
  readonly parameters: readonly Field[];
  readonly pointers: readonly Pointer[];
  /** The `USE` bits for each of the module's variables that the kernel uses, by name. */
  readonly variables: ReadonlyMap<string, number>;
  readonly sharedBytes: number;
  /** The most threads in a block, if the kernel sets a bound. */
  readonly mostThreads?: number;
}

/** A `__device__`, `__constant__` or `__managed__` variable. */
export interface Variable {
  readonly name: string;
  readonly bytes: number;
  readonly align: number;
  readonly isManaged: boolean;
  readonly isConstant?: boolean;
  /** Its first bytes. The others are zero. */
  readonly initial: Uint8Array;
}

export interface Module {
  readonly kernels: readonly Kernel[];
  readonly variables: readonly Variable[];
  /** The architecture that its fatbin was built for, such as 75. Thrust and CUB query it, and fail if it is wrong. */
  readonly architecture?: number;
}
