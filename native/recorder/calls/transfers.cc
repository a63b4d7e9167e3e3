// Copies and fills.
#include "../kernels/modules.h"
#include "../places/memory.h"
#include "queues.h"
#include "work.h"

namespace recorder {

using namespace driver;

namespace {

// Stands for the stream's slot in a blocking call, which has no stream argument.
constexpr size_t kBlocking = 99;

bool begin(Call& call, size_t streamSlot) {
  return runsOn(call, streamSlot == kBlocking ? call.resolved(0) : call.streamAt(streamSlot));
}

// A blocking call that touches memory that the host can see has ended when it returns.
void end(Call& call, size_t streamSlot) {
  if (streamSlot != kBlocking || call.status || call.effects.rows.empty()) return void(queueWork(call));
  modules::noteWorkOn(queueOf(call));
  noteWaitForStream(call);
}

void copy(Call& call, size_t streamSlot, const Copy& given) {
  if (!begin(call, streamSlot)) return;
  logCopy(call, given, streamSlot == kBlocking);
  end(call, streamSlot);
}

template <size_t streamSlot>
void copyBytes(Call& call) {
  copy(call, streamSlot, {call.at(0), call.at(1), call.at(2)});
}

// Also for the calls that leave the direction to the driver.
template <size_t streamSlot>
void upload(Call& call) {
  if (!call.status) watch::uploading(call.at<const void*>(1), call.at(2));
  copyBytes<streamSlot>(call);
}

template <size_t streamSlot>
void download(Call& call) {
  copyBytes<streamSlot>(call);
  if (streamSlot == kBlocking && !call.status) noteWaitForStream(call);
}

template <size_t streamSlot>
void copyToPeer(Call& call) {
  copy(call, streamSlot, {call.at(0), call.at(2), call.at(4)});
}

template <class Shape, size_t streamSlot>
void copyRows(Call& call) {
  // The driver may have refused the call without reading the pointer, so it may be invalid.
  if (!Memory(call.status != 0).canRead(call.at(0), sizeof(Shape))) return call.log("copy");
  copy(call, streamSlot, copyOf(*call.at<const Shape*>(0)));
}

// Its slots: targets, sources, sizes, their count; attributes, the first copy that each is for, their count.
template <size_t streamSlot>
void copyBatch(Call& call) {
  if (!begin(call, streamSlot)) return;
  if (call.status) return call.log("copy");
  for (size_t index = 0, attributes = 0; index < call.at(3); index++) {
    while (attributes + 1 < call.at(6) && call.at<size_t*>(5)[attributes + 1] <= index) attributes++;
    const bool isRead = call.at(6) > 0 && call.at<CopyAttributes*>(4)[attributes].sourceOrder == kReadDuringCall;
    const auto item = [&](size_t slot) { return call.at<uint64_t*>(slot)[index]; };
    watch::uploading(reinterpret_cast<const void*>(item(1)), item(2));
    logCopy(call, {item(0), isRead ? 0 : item(1), item(2)});
  }
  queueWork(call);
}

// A pitch or a count of rows that is 0 means that there are no gaps.
Copy copyIn(const BatchedCopy3d& given) {
  const auto pitchOf = [&](const BatchedCopy3d::End& end) { return end.pitch ? end.pitch : given.bytes; };
  const auto layerOf = [&](const BatchedCopy3d::End& end) { return pitchOf(end) * (end.rows ? end.rows : given.rows); };
  const auto& [from, to, bytes, rows, layers, sourceOrder, flags] = given;
  const uint64_t source = sourceOrder == kReadDuringCall ? 0 : from.address;
  return {to.address, source, bytes, rows, pitchOf(to), pitchOf(from), layers, layerOf(to), layerOf(from)};
}

template <size_t streamSlot>
void copyBatch3d(Call& call) {
  if (!begin(call, streamSlot)) return;
  if (call.status) return call.log("copy");
  for (size_t index = 0; index < call.at(0); index++) {
    const BatchedCopy3d& each = call.at<const BatchedCopy3d*>(1)[index];
    // With an array, sizes count its elements, whose width is not known here.
    const bool hasArray = each.from.type != kPointerOperand || each.to.type != kPointerOperand;
    hasArray ? call.log("other") : logCopy(call, copyIn(each));
  }
  queueWork(call);
}

template <class Element, bool hasRows, bool isAsync>
void fill(Call& call) {
  const size_t streamSlot = !isAsync ? kBlocking : hasRows ? 5 : 3;
  if (!begin(call, streamSlot)) return;
  logFill(call,
          hasRows ? FillNode{call.at(0), call.at(1), call.at<Element>(2), sizeof(Element), call.at(3), call.at(4)}
                  : FillNode{call.at(0), 0, call.at<Element>(1), sizeof(Element), call.at(2), 1},
          !isAsync);
  end(call, streamSlot);
}

}  // namespace

Handlers transferHandlers() {
  return {
      {"cuMemcpyDtoD_v2", copyBytes<kBlocking>},
      {"cuMemcpyDtoDAsync_v2", copyBytes<3>},
      {"cuMemcpy cuMemcpyHtoD_v2", upload<kBlocking>},
      {"cuMemcpyAsync cuMemcpyHtoDAsync_v2", upload<3>},
      {"cuMemcpyDtoH_v2", download<kBlocking>},
      {"cuMemcpyDtoHAsync_v2", download<3>},
      {"cuMemcpyPeer", copyToPeer<kBlocking>},
      {"cuMemcpyPeerAsync", copyToPeer<5>},
      {"cuMemcpy2D_v2 cuMemcpy2DUnaligned_v2", copyRows<Copy2d, kBlocking>},
      {"cuMemcpy2DAsync_v2", copyRows<Copy2d, 1>},
      {"cuMemcpy3D_v2 cuMemcpy3DPeer", copyRows<Copy3d, kBlocking>},
      {"cuMemcpy3DAsync_v2 cuMemcpy3DPeerAsync", copyRows<Copy3d, 1>},
      {"cuMemcpyBatchAsync", copyBatch<8>},
      {"cuMemcpyBatchAsync_v2", copyBatch<7>},
      {"cuMemcpy3DBatchAsync", copyBatch3d<4>},
      {"cuMemcpy3DBatchAsync_v2", copyBatch3d<3>},

      {"cuMemsetD8_v2", fill<uint8_t, false, false>},
      {"cuMemsetD16_v2", fill<uint16_t, false, false>},
      {"cuMemsetD32_v2", fill<uint32_t, false, false>},
      {"cuMemsetD8Async", fill<uint8_t, false, true>},
      {"cuMemsetD16Async", fill<uint16_t, false, true>},
      {"cuMemsetD32Async", fill<uint32_t, false, true>},
      {"cuMemsetD2D8_v2", fill<uint8_t, true, false>},
      {"cuMemsetD2D16_v2", fill<uint16_t, true, false>},
      {"cuMemsetD2D32_v2", fill<uint32_t, true, false>},
      {"cuMemsetD2D8Async", fill<uint8_t, true, true>},
      {"cuMemsetD2D16Async", fill<uint16_t, true, true>},
      {"cuMemsetD2D32Async", fill<uint32_t, true, true>},
  };
}

}  // namespace recorder
