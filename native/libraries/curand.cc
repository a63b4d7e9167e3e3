// cuRAND's Philox generator, in the ordering that is the same on every GPU. Only raw 32-bit words are offered: on a
// GPU, cuRAND draws an f64 out of that order, and leaves some subsequences a block ahead afterwards.
#include "libraries/library.h"

namespace memtwin {
namespace {

using CurandGenerator = struct CurandGeneratorObject*;
constexpr int kPhilox4x32x10 = 161;
constexpr int kLegacyOrdering = 103;

constexpr StatusName kCurandStatuses[] = {
    {100, "CURAND_STATUS_VERSION_MISMATCH"},    {101, "CURAND_STATUS_NOT_INITIALIZED"},
    {102, "CURAND_STATUS_ALLOCATION_FAILED"},   {103, "CURAND_STATUS_TYPE_ERROR"},
    {104, "CURAND_STATUS_OUT_OF_RANGE"},        {105, "CURAND_STATUS_LENGTH_NOT_MULTIPLE"},
    {201, "CURAND_STATUS_LAUNCH_FAILURE"},      {202, "CURAND_STATUS_PREEXISTING_FAILURE"},
    {203, "CURAND_STATUS_INITIALIZATION_FAILED"}, {204, "CURAND_STATUS_ARCH_MISMATCH"},
    {999, "CURAND_STATUS_INTERNAL_ERROR"}};

#define MEMTWIN_CURAND_CALLS(X)                                                  \
  X(curandCreateGenerator, (CurandGenerator*, int))                              \
  X(curandDestroyGenerator, (CurandGenerator))                                   \
  X(curandSetGeneratorOrdering, (CurandGenerator, int))                          \
  X(curandSetPseudoRandomGeneratorSeed, (CurandGenerator, unsigned long long))   \
  X(curandSetGeneratorOffset, (CurandGenerator, unsigned long long))             \
  X(curandSetStream, (CurandGenerator, cu::Stream))                              \
  X(curandGenerate, (CurandGenerator, unsigned*, size_t))

struct CurandCalls {
  static constexpr const char* kName = "cuRAND";

  void bind(Symbols& symbols) {
#define X(name, parameters) symbols.bind(name, #name);
    MEMTWIN_CURAND_CALLS(X)
#undef X
  }

#define X(name, parameters) int(*name) parameters;
  MEMTWIN_CURAND_CALLS(X)
#undef X
};

#define MEMTWIN_CURAND(name, ...) checkStatus(#name, Library<CurandCalls>::calls().name(__VA_ARGS__), kCurandStatuses)

struct Generator final : Resource {
  static constexpr const char* kName = "random generator";

  void destroy() override {
    if (raw) MEMTWIN_CURAND(curandDestroyGenerator, raw);
  }

  CurandGenerator raw = nullptr;
  // cuRAND's generators are for one thread at a time, and any thread may hold the handle.
  std::mutex turn;
};

// (context, seed)
Napi::Value openGenerator(const Arguments& arguments) {
  const uint64_t seed = arguments[1].bigint();
  const auto generator = makeResource<Generator>(arguments[0].context());
  CurandGenerator raw;
  MEMTWIN_CURAND(curandCreateGenerator, &raw, kPhilox4x32x10);
  generator->raw = raw;
  MEMTWIN_CURAND(curandSetGeneratorOrdering, raw, kLegacyOrdering);
  MEMTWIN_CURAND(curandSetPseudoRandomGeneratorSeed, raw, seed);
  return publish(arguments.env, generator);
}

// (generator, seed)
void restartGenerator(const Arguments& arguments) {
  const auto generator = arguments[0].resource<Generator>();
  const uint64_t seed = arguments[1].bigint();
  generator->context->makeCurrent();
  const std::lock_guard lock(generator->turn);
  MEMTWIN_CURAND(curandSetPseudoRandomGeneratorSeed, generator->raw, seed);
  MEMTWIN_CURAND(curandSetGeneratorOffset, generator->raw, 0);
}

// (generator, stream, memory, offset, count)
void generateWords(const Arguments& arguments) {
  const auto generator = arguments[0].resource<Generator>();
  const uint64_t count = arguments[4].integer();
  const Range to = elementsAt(arguments, 2, count, sizeof(unsigned));
  const auto stream = streamFor(*generator, arguments[1]);
  if (count == 0) return;
  const std::lock_guard lock(generator->turn);
  MEMTWIN_CURAND(curandSetStream, generator->raw, stream->raw);
  MEMTWIN_CURAND(curandGenerate, generator->raw, reinterpret_cast<unsigned*>(to.address()), count);
}

}  // namespace

void defineCurand(Napi::Object exports) {
  define<Library<CurandCalls>::open>(exports, "openCurand");
  define<openGenerator>(exports, "openGenerator");
  define<restartGenerator>(exports, "restartGenerator");
  define<generateWords>(exports, "generateWords");
}

}  // namespace memtwin
