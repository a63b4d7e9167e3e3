// The rest of the runtime's symbols. Each fails, and the report names it.
#include "entry.h"

namespace cudart {

#define X(name) \
  EXPORTED Status name() { return remember(unsupported(#name)); }
#include "unsupported.def"
#undef X

struct ChannelFormat {
  int x, y, z, w, kind;
};

// It only fills a struct and has no way to fail. The calls that take the struct are the ones to refuse.
EXPORTED ChannelFormat cudaCreateChannelDesc(int x, int y, int z, int w, int kind) { return {x, y, z, w, kind}; }

}  // namespace cudart
