// An addon that is one function: it makes the C library hand its free pages back to the system.
#include <malloc.h>
#include <node_api.h>

static napi_value trim(napi_env, napi_callback_info) {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
  return nullptr;
}

NAPI_MODULE_INIT() {
  napi_create_function(env, "trim", NAPI_AUTO_LENGTH, trim, nullptr, &exports);
  return exports;
}
