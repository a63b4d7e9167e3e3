// Logs each sort of work in the same way, whether it is queued on a stream or is a node of a graph.
#pragma once

#include "call.h"

namespace recorder {

// An address of 0 is a CUDA array, or memory that the driver has read by the time that the call returns.
struct Copy {
  uint64_t to, from, bytes, rows = 1, toPitch = 0, fromPitch = 0, layers = 1, toLayerPitch = 0, fromLayerPitch = 0;
};
Copy copyOf(const driver::Copy2d& given);
Copy copyOf(const driver::Copy3d& given);

void logCopy(Call& call, const Copy& copy, bool isBlocking = false);
void logFill(Call& call, const driver::FillNode& fill, bool isBlocking = false);
void logKernel(Call& call, Handle function, void** parameters, void** extra);
void logCallback(Call& call, Callback* callback);
void logValueStep(Call& call, const driver::ValueStep& step);

// `parameters` are those of a node of this type.
void logNodeParameters(Call& call, int type, const void* parameters);
// Asks the driver what the node is. It leaves out what a child graph holds.
void logNode(Call& call, Handle node);

// If the stream is capturing, this logs the call's new node and gives false. Otherwise it sets `call.stream`.
bool runsOn(Call& call, Handle stream);
bool isCapturing(Handle stream);
// Counts open captures, which saves asking the driver about each stream while there are none.
void countCaptures(int change);
bool isAnyCaptureOpen();

}  // namespace recorder
