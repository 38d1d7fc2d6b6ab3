find_package(GTest REQUIRED)
find_path(RAPIDCHECK_INCLUDE_DIR rapidcheck.h REQUIRED)
find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)

add_custom_target(unit_tests)

# Test code compiles several times faster without optimisation; the code under test keeps it.
add_compile_options(-O0)
include_directories(SYSTEM ${RAPIDCHECK_INCLUDE_DIR})
ranktop_precompile(ranktop_test_headers gtest/gtest.h rapidcheck.h)
target_link_libraries(ranktop_test_headers PRIVATE GTest::gtest)

# Tests find tests/targets beside their program. ccache makes __FILE__ relative, so that cannot lead there.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/tests/targets ${CMAKE_CURRENT_BINARY_DIR}/targets SYMBOLIC)

# tests/unit/FOLDER tests src/FOLDER, in a program of its own: node/python becomes test_node_python.
file(GLOB_RECURSE all_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
list(TRANSFORM all_tests REPLACE "/[^/]*$" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
    string(REPLACE "/" "_" name ${folder})
    set(sources ${all_tests})
    list(FILTER sources INCLUDE REGEX "^${folder}/[^/]*$")
    add_executable(test_${name} ${sources})
    target_include_directories(test_${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
    target_precompile_headers(test_${name} REUSE_FROM ranktop_test_headers)
    target_link_libraries(test_${name} PRIVATE ranktop_${name} GTest::gmock GTest::gtest_main ${RAPIDCHECK_LIBRARY}
                          ${CMAKE_DL_LIBS})
    add_dependencies(unit_tests test_${name})
    add_test(NAME ${name} COMMAND test_${name})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1 max_success=300" TIMEOUT 600)
endforeach()
