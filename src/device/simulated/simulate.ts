import { DEFAULT_CAPACITY } from "../../core/simulator/index.js";
import { checkOptions, parseSize, requireChoice, requireFlag, requireWhole } from "../../core/support/index.js";
import type { Backend, Capabilities } from "../backend.js";
import { Device } from "../device.js";
import { type DeviceOptions, settingsOf } from "../settings.js";
import { gemmTwin } from "./gemm.js";
import { inspectModule } from "./modules.js";
import { Philox } from "./philox.js";

const KIB = 2 ** 10;
const GIB = 2 ** 30;
const DISCRETE: Capabilities = { integrated: false, managed: true, concurrentManaged: true, pageableAccess: false };
/** `maxSharedBytes` is that of compute capability 9.0 for the H100, and of 8.6, 8.9 and 12.1 for the others. */
const PROFILES = {
  h100: { name: "Simulated H100", capacity: DEFAULT_CAPACITY, capabilities: DISCRETE, maxSharedBytes: 227 * KIB },
  "24gib": { name: "Simulated 24 GiB card", capacity: 24 * GIB, capabilities: DISCRETE, maxSharedBytes: 99 * KIB },
  integrated: {
    name: "Simulated integrated GPU",
    capacity: 128 * GIB,
    capabilities: { ...DISCRETE, integrated: true, pageableAccess: true },
    maxSharedBytes: 99 * KIB,
  },
};

export interface SimulateOptions extends DeviceOptions {
  /** The default is `h100`. */
  profile?: "h100" | "24gib" | "integrated";
  /** In bytes, or as text such as `24GiB`. The default is the profile's. */
  capacity?: number | string;
  /** Overrides some of the profile's capabilities. */
  capabilities?: Partial<Capabilities>;
}

// Each simulated device has its own upper 16 address bits, which no real pointer uses, and gives no address twice.
const SPACE_BITS = 48n;
const SPACES = 2 ** 15 - 1;
let spacesTaken = 0;

function addressSpace(): Pick<Backend, "addressOf" | "hasIssued"> {
  const first = BigInt(1 + (spacesTaken++ % SPACES)) << SPACE_BITS;
  let end = first;
  return {
    addressOf(memory) {
      const align = BigInt(memory.align);
      const base = ((end + align - 1n) / align) * align;
      end = base + BigInt(memory.bytes) + 1n;
      return base;
    },
    hasIssued: (address) => first <= address && address < end,
  };
}

/** Opens a Device on the simulator. It needs no GPU, and reports the same findings as a Device on a GPU. */
export function simulate(options: SimulateOptions = {}): Device {
  const settings = settingsOf("simulate", options, ["profile", "capacity", "capabilities"]);
  const { profile: profileName = "h100", capabilities = {} } = options;
  requireChoice("profile", profileName, Object.keys(PROFILES));
  const profile = PROFILES[profileName];
  const capacity =
    typeof options.capacity === "string" ? parseSize(options.capacity) : (options.capacity ?? profile.capacity);
  requireWhole("capacity", capacity);
  checkOptions("capabilities", capabilities, Object.keys(DISCRETE));
  for (const [name, flag] of Object.entries(capabilities)) requireFlag(name, flag);

  const backend: Backend = {
    name: profile.name,
    ordinal: settings.ordinal,
    capacity,
    capabilities: { ...profile.capabilities, ...capabilities },
    maxSharedBytes: profile.maxSharedBytes,
    ...addressSpace(),
    isOutOfMemory: () => false,
    isForeign: () => false,
    makeCurrent: () => undefined,
    whenDone: () => Promise.resolve(),
    isDone: () => true,
    loadModule: inspectModule,
    openRandom: (seed) => new Philox(seed),
    openBlas: () => ({ handle: 0n, gemm: gemmTwin }),
    close: () => undefined,
  };
  return new Device(backend, settings);
}
