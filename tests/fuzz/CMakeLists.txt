# Each file of targets/ becomes the program fuzz_NAME in a Fuzz build. ranktop_fuzz has them all, for test_fuzz.
add_library(ranktop_fuzz INTERFACE)

add_library(ranktop_fuzz_support STATIC target.cpp)
target_include_directories(ranktop_fuzz_support PUBLIC . ../unit)
target_link_libraries(ranktop_fuzz_support PUBLIC ranktop_base)
target_precompile_headers(ranktop_fuzz_support REUSE_FROM ranktop_headers)

add_library(ranktop_fuzz_hooks OBJECT libfuzzer_hooks.cpp)
target_link_libraries(ranktop_fuzz_hooks PRIVATE ranktop_fuzz_support)

file(CREATE_LINK ${PROJECT_SOURCE_DIR}/tests/targets ${CMAKE_CURRENT_BINARY_DIR}/targets SYMBOLIC)

# ranktop_fuzz_target(NAME LAYER...)
function(ranktop_fuzz_target name)
    list(TRANSFORM ARGN PREPEND ranktop_ OUTPUT_VARIABLE layers)
    add_library(ranktop_fuzz_${name} OBJECT targets/${name}.cpp)
    target_link_libraries(ranktop_fuzz_${name} PUBLIC ranktop_fuzz_support ${layers})
    target_precompile_headers(ranktop_fuzz_${name} REUSE_FROM ranktop_headers)
    target_link_libraries(ranktop_fuzz INTERFACE ranktop_fuzz_${name} $<TARGET_OBJECTS:ranktop_fuzz_${name}>)
    if(CMAKE_BUILD_TYPE STREQUAL Fuzz)
        add_executable(fuzz_${name})
        target_link_libraries(fuzz_${name} PRIVATE ranktop_fuzz_${name} ranktop_fuzz_hooks)
        target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    endif()
endfunction()

ranktop_fuzz_target(host_lists launch)
ranktop_fuzz_target(host_files launch)
ranktop_fuzz_target(wire wire)
ranktop_fuzz_target(line_tables node_python node_native)
ranktop_fuzz_target(memory node_comm)
ranktop_fuzz_target(recordings store view_json)
ranktop_fuzz_target(slurm slurm view_cluster)
