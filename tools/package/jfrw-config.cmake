# Defines jfrw::jfrw, the shared library, and jfrw::jfrw_static.

if(TARGET jfrw::jfrw)
  return()
endif()

get_filename_component(_jfrw_here "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(_jfrw_prefix "${_jfrw_here}/../../.." ABSOLUTE)

add_library(jfrw::jfrw SHARED IMPORTED)
set_target_properties(jfrw::jfrw PROPERTIES
  IMPORTED_LOCATION "${_jfrw_prefix}/lib/libjfrw.so.0"
  IMPORTED_SONAME "libjfrw.so.0"
  INTERFACE_INCLUDE_DIRECTORIES "${_jfrw_prefix}/include")

add_library(jfrw::jfrw_static STATIC IMPORTED)
set_target_properties(jfrw::jfrw_static PROPERTIES
  IMPORTED_LOCATION "${_jfrw_prefix}/lib/libjfrw.a"
  INTERFACE_INCLUDE_DIRECTORIES "${_jfrw_prefix}/include"
  # GCC leaves the index of unwind rules out of a -static program.
  INTERFACE_LINK_LIBRARIES "pthread;dl;rt;m;-Wl,--eh-frame-hdr")

unset(_jfrw_here)
unset(_jfrw_prefix)
