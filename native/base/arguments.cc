#include "base/arguments.h"

#include <stdexcept>

#include "base/thread_state.h"

namespace memtwin {

uint8_t* Range::host() const {
  if (memory->kind == MemoryKind::device || memory->kind == MemoryKind::async) {
    throw std::runtime_error("The host cannot touch device memory.");
  }
  return memory->host + offset;
}

std::string Argument::complaint(const std::string& expected) const {
  return std::string(call_) + ": argument " + std::to_string(index_ + 1) + " must be " + expected + ".";
}

void Argument::refuse(const std::string& expected) const {
  throw Napi::TypeError::New(value.Env(), complaint(expected));
}

void Argument::refuseValue(const std::string& expected) const {
  throw Napi::RangeError::New(value.Env(), complaint(expected));
}

double Argument::number() const {
  double result;
  if (napi_get_value_double(value.Env(), value, &result) != napi_ok) refuse("a number");
  return result;
}

uint64_t Argument::integer(uint64_t max) const {
  const double given = number();
  if (given >= 0 && given <= static_cast<double>(max)) {
    const auto whole = static_cast<uint64_t>(given);
    if (static_cast<double>(whole) == given) return whole;
  }
  refuseValue("a whole number from 0 to " + std::to_string(max));
}

uint64_t Argument::bigint() const {
  if (!value.IsBigInt()) refuse("a bigint");
  bool lossless;
  const uint64_t result = value.As<Napi::BigInt>().Uint64Value(&lossless);
  if (!lossless) refuseValue("from 0 to 2^64 - 1");
  return result;
}

bool Argument::flag() const {
  if (!value.IsBoolean()) refuse("true or false");
  return value.As<Napi::Boolean>();
}

std::string Argument::text() const {
  if (!value.IsString()) refuse("a string");
  std::string result = value.As<Napi::String>();
  if (result.find('\0') != std::string::npos) refuseValue("a string with no NUL in it");
  return result;
}

size_t Argument::choice(std::initializer_list<const char*> choices) const {
  const std::string given = text();
  size_t position = 0;
  for (const char* each : choices) {
    if (given == each) return position;
    position++;
  }
  std::string all;
  for (const char* each : choices) all += std::string(all.empty() ? "one of " : ", ") + each;
  refuseValue(all);
}

Bytes Argument::bytes() const {
  if (!value.IsTypedArray()) refuse("a typed array");
  const auto array = value.As<Napi::TypedArray>();
  if (array.ElementSize() == 0) refuse("a typed array of a kind that Node-API 8 knows");
  void* data = nullptr;
  napi_get_typedarray_info(value.Env(), value, nullptr, nullptr, &data, nullptr, nullptr);
  return {static_cast<uint8_t*>(data), array.ByteLength()};
}

std::vector<Argument> Argument::list() const {
  constexpr uint32_t kMaxItems = 1 << 16;
  if (!value.IsArray()) refuse("an array");
  const auto array = value.As<Napi::Array>();
  const uint32_t length = array.Length();
  if (length > kMaxItems) refuseValue("an array of at most " + std::to_string(kMaxItems) + " items");
  std::vector<Argument> items;
  items.reserve(length);
  for (uint32_t index = 0; index < length; index++) items.emplace_back(array.Get(index), call_, index_);
  return items;
}

std::shared_ptr<Context> Argument::context() const {
  auto context = resource<Context>();
  context->makeCurrent();
  return context;
}

std::shared_ptr<Stream> Argument::stream() const {
  auto stream = resource<Stream>();
  stream->context->makeCurrent();
  return stream;
}

Range Argument::range(uint64_t offset, uint64_t bytes) const {
  auto memory = resource<Memory>();
  if (offset > memory->bytes || bytes > memory->bytes - offset) {
    refuseValue("memory that holds " + std::to_string(bytes) + " bytes at offset " + std::to_string(offset) +
                ", but it has " + std::to_string(memory->bytes));
  }
  if (!memory->borrowed.IsEmpty()) {
    // A Napi reference is valid only on its own thread, so another thread must never be the memory's last holder.
    if (memory->owner != value.Env()) refuse("memory of this thread, since it lies in an ArrayBuffer");
    if (memory->borrowed.Value().ByteLength() < memory->bytes) refuse("memory whose ArrayBuffer is still attached");
  }
  return {std::move(memory), offset, bytes};
}

Napi::Error toJavaScript(Napi::Env env, const DriverError& error) {
  const char* name = nullptr;
  const char* meaning = nullptr;
  driver().cuGetErrorName(error.result, &name);
  driver().cuGetErrorString(error.result, &meaning);
  const std::string code = name ? name : "CUDA_ERROR_" + std::to_string(error.result);
  const std::string detail = error.detail.empty() && meaning ? meaning : error.detail;
  const auto& errorClass = ThreadState::of(env).driverErrorClass;
  if (errorClass.IsEmpty()) return Napi::Error::New(env, std::string(error.call) + " failed with " + code);
  return Napi::Error(
      env, errorClass.New({Napi::String::New(env, error.call), Napi::String::New(env, code), Napi::String::New(env, detail)}));
}

}  // namespace memtwin
