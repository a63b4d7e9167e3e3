// Transfers between typed arrays and memory, on many threads and with conversion.
#include <sys/mman.h>

#include <cstring>

#include "base/arguments.h"
#include "transfer/ring.h"

namespace memtwin {
namespace {

struct Mover final : Resource {
  static constexpr const char* kName = "mover";

  void destroy() override {
    if (ring) ring->close();
  }

  std::unique_ptr<Crew> crew;
  std::unique_ptr<Ring> ring;
  // Any thread may hold the handle, but the ring serves one transfer at a time.
  std::mutex turn;
};

size_t pageMultiple(const Argument& argument, size_t max) {
  const size_t bytes = argument.integer(max);
  if (bytes == 0 || bytes % kPageBytes != 0) argument.refuseValue("a positive multiple of 4096");
  return bytes;
}

// (context, threads, pieceBytes, chunks, chunkBytes). It allocates nothing until it is used.
Napi::Value openMover(const Arguments& arguments) {
  const size_t threads = arguments[1].integer(256);
  const size_t pieceBytes = pageMultiple(arguments[2], size_t{1} << 30);
  const size_t chunks = arguments[3].integer(256);
  if (chunks < 2) arguments[3].refuseValue("at least 2");
  const size_t chunkBytes = pageMultiple(arguments[4], size_t{1} << 30);
  const auto mover = makeResource<Mover>(arguments[0].resource<Context>());
  mover->crew = std::make_unique<Crew>(threads, pieceBytes);
  mover->ring = std::make_unique<Ring>(*mover->crew, chunks, chunkBytes);
  return publish(arguments.env, mover);
}

// The arguments that all four transfers start with: (mover, memory, offset, array, encoding, instructions).
struct Ends {
  Ends(const Arguments& arguments, Direction direction)
      : mover(arguments[0].resource<Mover>()), array(arguments[3].bytes()) {
    const auto encoding = static_cast<Encoding>(arguments[4].choice({"bytes", "bf16", "f16", "f8e4m3", "f8e5m2"}));
    const size_t instructions = arguments[5].choice({"portable", "vector", "vector-uncached"});
    const bool bypassCache = instructions == 2;
    codec = instructions == 0 ? portableCodec(encoding, direction) : vectorCodec(encoding, direction, bypassCache);
    const bool holdsFloats = arguments[3].value.As<Napi::TypedArray>().TypedArrayType() == napi_float32_array;
    if (encoding != Encoding::bytes && !holdsFloats) arguments[3].refuse("a Float32Array");
    elements = array.size / codec.widerBytes();
    stored = arguments[1].range(arguments[2].integer(), elements * std::min(codec.fromBytes, codec.toBytes));
  }

  std::shared_ptr<Mover> mover;
  Bytes array;
  Codec codec;
  size_t elements;
  Range stored;
};

// (…, stream, chunkBytes)
template <Direction direction>
void throughRing(const Arguments& arguments) {
  const Ends ends(arguments, direction);
  Ring& ring = *ends.mover->ring;
  const auto stream = arguments[6].stream();
  if (stream->context->raw != ends.mover->context->raw) arguments[6].refuse("a stream of the mover's context");
  // A graph would replay the copies long after the ring has been refilled.
  if (stream->isCapturing()) arguments[6].refuse("a stream that is not capturing");
  const size_t chunkBytes = pageMultiple(arguments[7], ring.largestChunkBytes());
  const Ring::Transfer transfer{ends.codec,    ends.array.data, ends.stored.copyAddress(),
                                ends.elements, chunkBytes,      stream->raw};
  const std::lock_guard lock(ends.mover->turn);
  if (direction == Direction::encode) ring.upload(transfer);
  else ring.download(transfer);
}

template <Direction direction>
void onHost(const Arguments& arguments) {
  const Ends ends(arguments, direction);
  const Bytes stored{ends.stored.host(), ends.stored.bytes};
  Bytes from = direction == Direction::encode ? ends.array : stored;
  const Bytes to = direction == Direction::encode ? stored : ends.array;
  // The array may be a view of this same memory.
  std::vector<uint8_t> original;
  if (from.data < to.data + to.size && to.data < from.data + from.size) {
    original.assign(from.data, from.data + from.size);
    from.data = original.data();
  }
  Crew::Job job{ends.codec, from.data, to.data, ends.elements};
  const std::lock_guard lock(ends.mover->turn);
  ends.mover->crew->start(job);
  ends.mover->crew->finish(job);
}

// A new array has no pages yet, and faulting them in 4 KiB at a time takes longer than the download itself.
void preferHugePages(const Arguments& arguments) {
  const Bytes array = arguments[0].bytes();
  const size_t head = -reinterpret_cast<uintptr_t>(array.data) % kPageBytes;
  if (array.size > head) madvise(array.data + head, (array.size - head) / kPageBytes * kPageBytes, MADV_HUGEPAGE);
}

}  // namespace

void defineTransfers(Napi::Object exports) {
  define<openMover>(exports, "openMover");
  define<throughRing<Direction::encode>>(exports, "uploadThroughRing");
  define<throughRing<Direction::decode>>(exports, "downloadThroughRing");
  define<onHost<Direction::encode>>(exports, "storeOnThreads");
  define<onHost<Direction::decode>>(exports, "loadOnThreads");
  define<preferHugePages>(exports, "preferHugePages");
}

}  // namespace memtwin
