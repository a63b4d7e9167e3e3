#include <unistd.h>

#include <cstring>
#include <string>

#include "kernels.h"

namespace {

const char kBrokenPtx[] = ".version 8.0\n.target sm_90\n.address_size 64\n.visible .entry broken( {";

std::string fileWith(const char* text) {
  char path[] = "/tmp/raw-calls-XXXXXX";
  const int file = mkstemp(path);
  MUST(write(file, text, strlen(text)) < 0);
  close(file);
  return path;
}

}  // namespace

SECTION(loading) {
  CUmodule module;
  CUmoduleLoadingMode mode;
  SAY(cuModuleLoadData(&module, kPtx));
  MUST(cuInit(0));
  SAY(cuModuleLoadData(&module, kPtx));
  SAY(cuModuleGetLoadingMode(&mode));
  SAY(mode);
  start();
  SAY(cuModuleLoadData(&module, nullptr));
  SAY(cuModuleLoadData(&module, ""));
  SAY(cuModuleLoadData(&module, "This is no module at all, in any form."));
  SAY(cuModuleLoadData(&module, kBrokenPtx));
  SAY(cuModuleLoadData(&module, ".version 8.0\n.target sm_90\n.address_size 64\n"));
  SAY(cuModuleLoadFatBinary(&module, kPtx));
  SAY(cuModuleLoad(&module, "/no/such/file.ptx"));
  for (const char* text : {kPtx, "", "This is no module at all, in any form."}) {
    const std::string path = fileWith(text);
    SAY(cuModuleLoad(&module, path.c_str()));
    unlink(path.c_str());
  }
  SAY(cuModuleUnload(newModule()));
}

SECTION(logs) {
  start();
  CUmodule module;
  for (const char* text : {kPtx, kBrokenPtx}) {
    char info[256] = "untouched", errors[256] = "untouched";
    CUjit_option keys[] = {CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, CU_JIT_ERROR_LOG_BUFFER,
                           CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void* values[] = {info, reinterpret_cast<void*>(sizeof info), errors, reinterpret_cast<void*>(sizeof errors)};
    SAY(cuModuleLoadDataEx(&module, text, 4, keys, values));
    SAY(strlen(info));
    SAY(strlen(errors) > 9);
    SAY(strcmp(errors, "untouched") == 0);
    SAY(reinterpret_cast<size_t>(values[1]));
    SAY(reinterpret_cast<size_t>(values[3]) == strlen(errors));
  }
  auto unknown = static_cast<CUjit_option>(60);
  void* value = nullptr;
  SAY(cuModuleLoadDataEx(&module, kPtx, 1, &unknown, &value));
  SAY(cuModuleLoadDataEx(&module, kPtx, 0, nullptr, nullptr));
  SAY(cuModuleLoadDataEx(&module, kPtx, 1, nullptr, nullptr));
}
