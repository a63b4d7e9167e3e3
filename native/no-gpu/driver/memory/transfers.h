// Copies and fills of every shape, on a stream or in a graph.
#pragma once

#include "../order/tasks.h"

namespace nogpu {

// The `type` of a copy's end.
enum MemoryType : int { kHostMemory = 1, kDeviceMemory, kArrayMemory, kUnifiedMemory };

// Each refuses what the driver refuses at the call. Graph memory passes, live or not.
void check(const abi::Copy3d& copy);
void check(const abi::FillNode& fill);
// Checks all but the fill's addresses. In a capture, those are checked only at instantiation.
void checkShape(const abi::FillNode& fill);
void checkAtInstantiation(const abi::FillNode& fill);

bool isEmpty(const abi::Copy3d& copy);
inline bool isEmpty(const abi::FillNode& fill) { return fill.elements == 0 || fill.rows == 0; }
Address startOf(const abi::Copy3d::End& end);
// The host must wait for a copy (`blocksHost`) if it writes pageable memory, or has neither end on a GPU.
bool readsPageable(const abi::Copy3d& copy);
bool blocksHost(const abi::Copy3d& copy);

void runNow(const abi::Copy3d& copy);
void runNow(const abi::FillNode& fill);
// If `isStaged`, the source is read now, and not when the job runs.
Job jobOf(const abi::Copy3d& copy, bool isStaged);
Job jobOf(const abi::FillNode& fill);

}  // namespace nogpu
