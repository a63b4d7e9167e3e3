file(GLOB_RECURSE SOURCES CONFIGURE_DEPENDS *.cc)
add_library(memtwin-cuda MODULE ${SOURCES} ../../base/old_systems.cc)
target_link_libraries(memtwin-cuda PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(memtwin-cuda PRIVATE -s "LINKER:-soname,libcuda.so.1,-Bsymbolic,-z,nodelete,-z,now,-z,defs")
