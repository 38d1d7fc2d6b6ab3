include(${CMAKE_CURRENT_LIST_DIR}/cmake/requirements.cmake)
cmake_minimum_required(VERSION 3.25)
project(ranktop VERSION 0.1.0 LANGUAGES NONE)
ranktop_require_system()
enable_language(CXX)

option(RANKTOP_BUILD_TESTS "Build the unit tests and benchmarks" OFF)
option(RANKTOP_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# -O2 keeps the agent, which travels to every host, smaller than -O3 does.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
ranktop_require_compiler()

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffunction-sections -fdata-sections
                    $<$<BOOL:${RANKTOP_WERROR}>:-Werror>)
# As on x86-64, where the code is tested.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
    add_compile_options(-fsigned-char)
endif()

include(cmake/sanitizers.cmake)
include(cmake/dependencies.cmake)
include(cmake/licenses.cmake)
include(cmake/precompiled.cmake)
add_subdirectory(src)

if(RANKTOP_BUILD_TESTS OR CMAKE_CROSSCOMPILING)
    add_subdirectory(tests/package)
endif()
if(RANKTOP_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests/unit EXCLUDE_FROM_ALL)
endif()
if(RANKTOP_BUILD_TESTS OR CMAKE_BUILD_TYPE STREQUAL Fuzz)
    add_subdirectory(tests/fuzz EXCLUDE_FROM_ALL)
endif()
