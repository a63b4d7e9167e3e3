file(GLOB SOURCES CONFIGURE_DEPENDS *.cc)
foreach(major 12 13)
  set(library memtwin-cudart-${major})
  add_library(${library} MODULE ${SOURCES})
  set_target_properties(${library} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_compile_definitions(${library} PRIVATE CUDA_MAJOR=${major})
  # They are loaded into every process, so they must not bring a C++ library that would hide the program's newer one.
  target_compile_options(${library} PRIVATE -fno-exceptions -fno-rtti -ftls-model=initial-exec)
  target_link_options(${library} PRIVATE -s -nodefaultlibs
    "LINKER:-soname,libcudart.so.${major},--default-symver,-Bsymbolic,-z,nodelete,-z,defs")
  target_link_libraries(${library} PRIVATE c gcc)
endforeach()
