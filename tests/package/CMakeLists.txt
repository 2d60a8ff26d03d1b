# A vendor's C project, which package_test.sh builds against the tarball.
cmake_minimum_required(VERSION 3.16)
project(vendor C)

find_package(jfrw 999 CONFIG QUIET)
if(jfrw_FOUND)
  message(FATAL_ERROR "jfrw ${jfrw_VERSION} was accepted as version 999")
endif()
find_package(jfrw 0.1 CONFIG REQUIRED)

add_executable(shared events.c)
target_link_libraries(shared PRIVATE jfrw::jfrw)

add_executable(static events.c)
target_link_libraries(static PRIVATE jfrw::jfrw_static)

add_executable(all_static stacks.c)
target_link_libraries(all_static PRIVATE jfrw::jfrw_static -static)
