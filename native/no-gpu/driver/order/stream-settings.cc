// Getting and setting a stream's attributes.
#include "../entry/entry.h"
#include "streams.h"

namespace nogpu {
namespace {

enum Attribute : int { kAccessWindow = 1, kSyncPolicy = 3, kPriority = 8, kSyncDomainMap, kSyncDomain };

size_t bytesOf(int attribute) {
  require(attribute == kAccessWindow || attribute == kSyncPolicy ||
          (attribute >= kPriority && attribute <= kSyncDomain));
  return attribute == kAccessWindow ? 32 : attribute == kSyncDomainMap ? 2 : 4;
}

}  // namespace

DRIVER_CALL(cuStreamGetPriority, Handle handle, int* priority) { given(priority) = streamAt(handle)->priority; }
DRIVER_CALL(cuStreamGetFlags, Handle handle, unsigned* flags) { given(flags) = !streamAt(handle)->isBlocking; }
DRIVER_CALL(cuStreamGetId, Handle handle, uint64_t* id) { given(id) = streamAt(handle)->id; }
DRIVER_CALL(cuStreamGetCtx, Handle handle, Handle* context) { given(context) = streamAt(handle)->context->handle; }

DRIVER_CALL(cuStreamGetCtx_v2, Handle handle, Handle* context, Handle* greenContext) {
  storeIfAsked(context, streamAt(handle)->context->handle);
  storeIfAsked(greenContext, 0);
}

DRIVER_CALL(cuStreamGetDevice, Handle handle, int* ordinal) {
  given(ordinal) = streamAt(handle)->context->device->ordinal;
}

DRIVER_CALL(cuStreamGetAttribute, Handle handle, int attribute, char* value) {
  const auto stream = streamAt(handle);
  const size_t bytes = bytesOf(attribute);
  memset(&given(value), attribute == kSyncPolicy ? 0xff : 0, bytes);
  if (attribute == kPriority) memcpy(value, &stream->priority, bytes);
  if (stream->attributes.count(attribute)) memcpy(value, stream->attributes[attribute].data(), bytes);
}

DRIVER_CALL(cuStreamSetAttribute, Handle handle, int attribute, const char* value) {
  const auto stream = streamAt(handle);
  const size_t bytes = bytesOf(attribute);
  require(value);
  memcpy(attribute == kPriority ? static_cast<void*>(&stream->priority) : stream->attributes[attribute].data(), value,
         bytes);
}

DRIVER_CALL(cuStreamCopyAttributes, Handle to, Handle from) {
  const auto target = streamAt(to), source = streamAt(from);
  require(target->context == source->context);
  target->attributes = source->attributes;
  target->priority = source->priority;
}

}  // namespace nogpu
