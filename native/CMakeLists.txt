cmake_minimum_required(VERSION 3.16)
project(memtwin CXX)

option(MEMTWIN_WERROR "Treat warnings as errors" OFF)
set(MEMTWIN_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
add_compile_options(-Wall -Wextra $<$<BOOL:${MEMTWIN_WERROR}>:-Werror>)

file(GLOB BASE_SOURCES CONFIGURE_DEPENDS addon.cc driver/driver.cc base/*.cc bindings/*.cc)
file(GLOB OTHER_SOURCES CONFIGURE_DEPENDS transfer/*.cc libraries/*.cc)
add_library(memtwin MODULE ${BASE_SOURCES} ${OTHER_SOURCES})
# Parsing napi.h is most of each file's compile time, so the base is compiled as one unit.
set_target_properties(memtwin PROPERTIES PREFIX "" SUFFIX ".node" UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
if(OTHER_SOURCES)
  set_source_files_properties(${OTHER_SOURCES} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()
target_include_directories(memtwin PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(memtwin SYSTEM PRIVATE ${CMAKE_JS_INC})
target_compile_definitions(memtwin PRIVATE
  NAPI_VERSION=8 NAPI_CPP_EXCEPTIONS NODE_ADDON_API_DISABLE_DEPRECATED NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS)
find_package(Threads REQUIRED)
target_link_libraries(memtwin PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# The handle table and the driver outlive the worker thread that happened to load the addon first.
target_link_options(memtwin PRIVATE -s "LINKER:-z,nodelete")

# The headers are compared once, in the ordinary build.
if(NOT MEMTWIN_SANITIZE)
  find_path(CUDA_HEADERS cudaTypedefs.h HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES include)
endif()
if(CUDA_HEADERS)
  add_library(header_check OBJECT driver/header_check.cc)
  target_include_directories(header_check SYSTEM PRIVATE ${CUDA_HEADERS})
endif()

# These run inside other people's programs.
add_subdirectory(recorder)
add_subdirectory(preload)
add_subdirectory(no-gpu/driver)
add_subdirectory(no-gpu/runtime)
target_compile_definitions(memtwin-preload PRIVATE MEMTWIN_STANDS_IN_FOR_LIBC)

if(MEMTWIN_SANITIZE)
  foreach(library memtwin memtwin-recorder memtwin-cuda memtwin-cudart-13)
    target_compile_options(${library} PRIVATE
      -O1 -g1 -fno-omit-frame-pointer -fsanitize=${MEMTWIN_SANITIZE} -fno-sanitize-recover=all)
    # A sanitizer's report needs the symbols, and its checks need its library.
    get_target_property(options ${library} LINK_OPTIONS)
    list(REMOVE_ITEM options -s -nodefaultlibs)
    set_target_properties(${library} PROPERTIES LINK_OPTIONS "${options};-fsanitize=${MEMTWIN_SANITIZE}")
  endforeach()
  # Left out: the preload replaces functions of libc, as a sanitizer does, and cudart-12 has the source of cudart-13.
  set_target_properties(memtwin-preload memtwin-cudart-12 PROPERTIES EXCLUDE_FROM_ALL ON)
  if(MEMTWIN_SANITIZE STREQUAL thread)
    # Node cannot load ThreadSanitizer.
    set_target_properties(memtwin PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
else()
  set(OLD_SYSTEMS ${CMAKE_CURRENT_SOURCE_DIR}/base/old_systems.h)
  foreach(library memtwin memtwin-preload memtwin-cudart-12 memtwin-cudart-13)
    target_compile_options(${library} PRIVATE "SHELL:-include \"${OLD_SYSTEMS}\"")
  endforeach()
  foreach(library memtwin-recorder memtwin-preload memtwin-cuda memtwin-cudart-12 memtwin-cudart-13)
    # A new glibc has dlopen and threads in libc, so the linker would drop these two libraries. An old glibc needs them.
    target_link_libraries(${library} PRIVATE
      "-Wl,--push-state,--no-as-needed,-l:libdl.so.2,-l:libpthread.so.0,--pop-state")
  endforeach()
endif()

# These have many small files, which would spend half their time parsing the same headers.
foreach(library memtwin-recorder memtwin-cuda)
  target_precompile_headers(${library} PRIVATE ${OLD_SYSTEMS}
    <algorithm> <array> <atomic> <functional> <map> <memory> <mutex> <optional> <string> <unordered_map> <vector>)
endforeach()
