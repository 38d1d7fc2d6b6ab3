# Parsing the standard library takes half the time of a typical file, so it is done once for each set of flags.
# clang-tidy reads the sources without these, and so finds an #include that is missing.
set(RANKTOP_COMMON_HEADERS algorithm array chrono cmath deque expected functional map memory mutex numeric optional
    ranges set span string string_view thread unordered_map unordered_set variant vector fmt/core.h)

# ranktop_precompile(TARGET [HEADER...]) makes a target for others to REUSE_FROM.
function(ranktop_precompile target)
    set(source ${CMAKE_CURRENT_BINARY_DIR}/${target}.cpp)
    file(CONFIGURE OUTPUT ${source} CONTENT "")
    add_library(${target} OBJECT ${source})
    target_link_libraries(${target} PRIVATE ranktop_fmt)
    set(headers ${RANKTOP_COMMON_HEADERS} ${ARGN})
    list(TRANSFORM headers REPLACE ".+" "<\\0>")
    target_precompile_headers(${target} PRIVATE ${headers})
endfunction()
