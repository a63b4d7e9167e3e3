#pragma once

#include <iterator>

namespace nogpu {

enum class Symbol {
#define X(name, version, ending) name,
#include "symbols.def"
#undef X
};

struct SymbolInfo {
  const char* name;
  int sinceVersion;
  const char* perThreadEnding;
};

inline constexpr SymbolInfo kSymbols[] = {
#define X(name, version, ending) {#name, version, #ending},
#include "symbols.def"
#undef X
};
constexpr size_t kSymbolCount = std::size(kSymbols);

// The newest CUDA whose symbols are all there.
constexpr int kDriverVersion = 13020;

}  // namespace nogpu
