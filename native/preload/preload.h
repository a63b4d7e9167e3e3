// The library that `check` puts in LD_PRELOAD. It is in every process that the program starts, with CUDA or without. So
// it must not need the C++ library, and it only passes calls on until the recorder sets its hooks.
#pragma once

#define EXPORTED extern "C" __attribute__((visibility("default")))
