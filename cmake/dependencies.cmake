find_package(Threads REQUIRED)
find_package(fmt QUIET)
find_path(ZLIB_INCLUDE_DIR zlib.h)
find_library(ZLIB_STATIC_LIBRARY libz.a)
find_path(ZSTD_INCLUDE_DIR zstd.h)
find_library(ZSTD_STATIC_LIBRARY libzstd.a)
find_path(RAPIDJSON_INCLUDE_DIR rapidjson/reader.h)

set(missing "")
ranktop_note_if_missing(libfmt-dev fmt-devel fmt_FOUND)
ranktop_note_if_missing(zlib1g-dev zlib-static ZLIB_INCLUDE_DIR ZLIB_STATIC_LIBRARY)
ranktop_note_if_missing(libzstd-dev libzstd-static ZSTD_INCLUDE_DIR ZSTD_STATIC_LIBRARY)
ranktop_note_if_missing(rapidjson-dev rapidjson-devel RAPIDJSON_INCLUDE_DIR)
ranktop_require_libraries()

# Distributions ship fmt as a shared library, which a node may lack: base/format.cpp compiles it in.
add_library(ranktop_fmt INTERFACE)
target_include_directories(ranktop_fmt SYSTEM INTERFACE
                           $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>)
if(fmt_VERSION VERSION_GREATER_EQUAL 12)
    # Keeps fmt::format in <fmt/core.h>, which in fmt 9 compiles much faster than <fmt/format.h>.
    target_compile_definitions(ranktop_fmt INTERFACE FMT_DEPRECATED_HEAVY_CORE FMT_USE_LOCALE=0)
endif()

# For compressed DWARF. Static, since the agent may need only libc.
add_library(ranktop_zlib INTERFACE)
target_include_directories(ranktop_zlib SYSTEM INTERFACE ${ZLIB_INCLUDE_DIR})
target_link_libraries(ranktop_zlib INTERFACE ${ZLIB_STATIC_LIBRARY})

add_library(ranktop_zstd INTERFACE)
target_include_directories(ranktop_zstd SYSTEM INTERFACE ${ZSTD_INCLUDE_DIR})
target_link_libraries(ranktop_zstd INTERFACE ${ZSTD_STATIC_LIBRARY})

# It takes the invalid UTF-8 that Slurm passes on, and can parse as a stream.
add_library(ranktop_rapidjson INTERFACE)
target_include_directories(ranktop_rapidjson SYSTEM INTERFACE ${RAPIDJSON_INCLUDE_DIR})

# For programs that run on hosts with nothing installed: they need only libc, with either toolchain.
add_library(ranktop_standalone INTERFACE)
target_link_options(ranktop_standalone INTERFACE -static-libstdc++ -static-libgcc
                    LINKER:--gc-sections,--as-needed,--exclude-libs,ALL)

# conda-forge's compiler has a specs file that gives every program an RPATH into its environment. On another
# host that path could belong to anyone, so targets with SKIP_BUILD_RPATH link by the built-in specs.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=specs OUTPUT_VARIABLE installed_specs)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND IS_ABSOLUTE "${installed_specs}")
    set(built_in_specs ${PROJECT_BINARY_DIR}/built-in.specs)
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} -dumpspecs OUTPUT_FILE ${built_in_specs})
    target_link_options(ranktop_standalone INTERFACE
                        $<$<BOOL:$<TARGET_PROPERTY:SKIP_BUILD_RPATH>>:-specs=${built_in_specs}>)
endif()
