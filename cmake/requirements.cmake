# Says what to install when something is missing. An old CMake must be able to read this file.

function(ranktop_refuse lack remedy)
    message(FATAL_ERROR " ${lack}.\n ${remedy}\n Or run ./dev build, which with micromamba, mamba or conda needs no root.")
endfunction()

if(CMAKE_VERSION VERSION_LESS 3.25)
    ranktop_refuse("ranktop needs CMake 3.25 or later, and this is ${CMAKE_VERSION}"
                   "Install a later one, or try 'module load cmake'.")
endif()
cmake_policy(VERSION 3.25)

find_program(ranktop_builder NAMES make gmake ninja ninja-build NO_CACHE)
if(NOT ranktop_builder AND NOT CMAKE_MAKE_PROGRAM)
    ranktop_refuse("Found neither make nor ninja" "Install one of them.")
endif()

function(ranktop_require_system)
    if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$")
        message(FATAL_ERROR " ranktop runs only on Linux, on x86_64 or aarch64, and this is ${CMAKE_SYSTEM_NAME} on "
                            "${CMAKE_SYSTEM_PROCESSOR}.\n Install it on the cluster, and run it there through ssh.")
    endif()
    find_program(compiler NAMES c++ g++ clang++ NO_CACHE)
    if(NOT compiler AND NOT CMAKE_CXX_COMPILER AND "$ENV{CXX}" STREQUAL "")
        ranktop_refuse("Found no C++ compiler" "Install g++ 12 or later (gcc-c++ on Red Hat), or name one in CXX.")
    endif()
endfunction()

function(ranktop_require_compiler)
    include(CheckSourceCompiles)
    set(CMAKE_REQUIRED_QUIET ON)
    set(source "#include <expected>\nint main() { return *std::expected<int, int>(0); }")
    if("cxx_std_23" IN_LIST CMAKE_CXX_COMPILE_FEATURES)
        check_source_compiles(CXX "${source}" RANKTOP_HAS_EXPECTED)
    endif()
    if(NOT RANKTOP_HAS_EXPECTED)
        unset(RANKTOP_HAS_EXPECTED CACHE)
        ranktop_refuse("${CMAKE_CXX_COMPILER} (version ${CMAKE_CXX_COMPILER_VERSION}) lacks C++23's std::expected"
                       "Install g++ 12 or later (gcc-toolset-14 on Red Hat), name it in CXX, and run cmake --fresh.")
    endif()
    set(CMAKE_REQUIRED_LINK_OPTIONS -static-libstdc++)
    check_source_compiles(CXX "${source}" RANKTOP_HAS_STATIC_RUNTIME)
    if(NOT RANKTOP_HAS_STATIC_RUNTIME)
        unset(RANKTOP_HAS_STATIC_RUNTIME CACHE)
        ranktop_refuse("${CMAKE_CXX_COMPILER} has no libstdc++.a" "Install it: libstdc++-static on Red Hat.")
    endif()
endfunction()

# Adds a library's two package names to `missing`, unless all the variables that follow them are true.
function(ranktop_note_if_missing debian red_hat)
    foreach(variable IN LISTS ARGN)
        if(NOT ${variable})
            set(missing ${missing} "${debian} (${red_hat})" PARENT_SCOPE)
        endif()
    endforeach()
endfunction()

function(ranktop_require_libraries)
    if(missing)
        list(JOIN missing ", " names)
        ranktop_refuse("Libraries are missing" "Install them. On Debian (and on Red Hat) they are ${names}.")
    endif()
endfunction()
