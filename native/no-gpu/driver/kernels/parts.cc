// Finds where an image's bytes are. What they mean is read in src/recorder/modules.
#include <elf.h>
#include <fcntl.h>

#include <algorithm>

#include "descriptor.h"
#include "messages.h"

namespace nogpu {
namespace {

constexpr uint32_t kFatbinMagic = 0xba55ed50, kWrapperMagic = 0x466243b1;
constexpr std::string_view kElfMagic = ELFMAG, kBundleMagic = "\177memtwin";

struct FatbinHeader {
  uint32_t magic;
  uint16_t version, headerBytes;
  uint64_t bodyBytes;
};

// What nvcc puts into a program. With -rdc it has version 2, and lists the fatbins that were linked into this one.
struct Wrapper {
  uint32_t magic, version;
  const char* fatbin;
  const char* const* units;
};

// An image need not be aligned.
template <class Value>
Value valueAt(const char* bytes) {
  Value value;
  memcpy(&value, bytes, sizeof value);
  return value;
}

// It reads no further than the first byte that differs, since a text may be shorter than the magic.
bool startsWith(const char* image, std::string_view magic) { return strncmp(image, magic.data(), magic.size()) == 0; }
bool startsWith(const char* image, const uint32_t& magic) {
  return startsWith(image, {reinterpret_cast<const char*>(&magic), sizeof magic});
}

// A sum that cannot overflow. An oversized image stays oversized, and is refused before it is read.
uint64_t endOf(uint64_t start, uint64_t bytes) {
  return std::min(start, kMostImageBytes) + std::min(bytes, kMostImageBytes);
}

// NVIDIA's tools put both tables after the sections' contents.
uint64_t bytesOfElf(const char* image) {
  const auto header = valueAt<Elf64_Ehdr>(image);
  return std::max({uint64_t{sizeof header}, endOf(header.e_shoff, uint64_t{header.e_shnum} * header.e_shentsize),
                   endOf(header.e_phoff, uint64_t{header.e_phnum} * header.e_phentsize)});
}

std::string_view partAt(const char* image) {
  require(image != nullptr);
  if (startsWith(image, kElfMagic)) return {image, bytesOfElf(image)};
  if (!startsWith(image, kFatbinMagic)) return image;
  const auto header = valueAt<FatbinHeader>(image);
  return {image, endOf(header.headerBytes, header.bodyBytes)};
}

}  // namespace

std::string bundleOf(const Parts& parts) {
  std::string body, bundle(kBundleMagic);
  appendNumber(body, parts.size());
  for (const std::string_view part : parts) {
    appendNumber(body, part.size());
    body += part;
  }
  appendNumber(bundle, body.size());
  return bundle + body;
}

Parts partsIn(std::string_view bytes) {
  if (bytes.substr(0, kBundleMagic.size()) != kBundleMagic) return {bytes};
  MessageReader body(MessageReader(bytes.substr(kBundleMagic.size())).text());
  Parts parts;
  for (uint64_t left = body.number(); left > 0; left--) parts.push_back(body.text());
  return parts;
}

Parts partsAt(const void* start) {
  const char* image = &given(static_cast<const char*>(start));
  if (startsWith(image, kBundleMagic))
    return partsIn({image, endOf(kBundleMagic.size() + 8, valueAt<uint64_t>(image + kBundleMagic.size()))});
  if (!startsWith(image, kWrapperMagic)) return {partAt(image)};
  const auto wrapper = valueAt<Wrapper>(image);
  Parts parts = {partAt(wrapper.fatbin)};
  if (wrapper.version == 2 && wrapper.units)
    for (const char* const* unit = wrapper.units; *unit; unit++) parts.push_back(partAt(*unit));
  return parts;
}

std::string contentsOfFile(const char* path) {
  const Descriptor file(open(&given(path), O_RDONLY | O_CLOEXEC));
  std::string contents;
  require(file.number >= 0 && file.readAll(contents, kMostImageBytes), kFileNotFound);
  return contents;
}

}  // namespace nogpu
