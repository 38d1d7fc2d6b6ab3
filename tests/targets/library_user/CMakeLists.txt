# A project of somebody else's, which finds the installed library.
cmake_minimum_required(VERSION 3.16)
project(library_user LANGUAGES C CXX)

set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 17)
add_compile_options(-Wall -Wextra -Wpedantic -Werror)
find_package(ranktop 0.1 REQUIRED)

add_executable(collectives collectives.cpp)
add_executable(sum sum.c)
target_link_libraries(collectives PRIVATE ranktop::ranktop)
target_link_libraries(sum PRIVATE ranktop::ranktop)
