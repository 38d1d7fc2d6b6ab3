# ranktop_dist goes into the program. libranktop.so holds the same code behind the C interface.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

file(GLOB core_sources CONFIGURE_DEPENDS *.cpp mpi/*.cpp)
file(GLOB check_sources CONFIGURE_DEPENDS check/*.cpp)
file(GLOB interface_sources CONFIGURE_DEPENDS interface/*.cpp)

add_library(ranktop_dist_core OBJECT ${core_sources})
target_include_directories(ranktop_dist_core PUBLIC ..)
target_link_libraries(ranktop_dist_core PUBLIC ranktop_fmt Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(ranktop_dist_core PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)

add_library(ranktop_dist STATIC ${check_sources})
target_link_libraries(ranktop_dist PUBLIC ranktop_dist_core ranktop_launch)

# The few files of lower layers that the library needs are compiled again, so that the agent need not be
# position-independent code.
set(lower_sources base/base64 base/environment base/error base/fd base/files base/format base/text base/typed_file base/unicode
    model/host_identity model/host_list model/rank_set
    launch/allocation launch/arguments launch/host_files launch/launchers launch/programs)
list(TRANSFORM lower_sources REPLACE ".+" "../\\0.cpp")

add_library(ranktop_library SHARED ${interface_sources} ${lower_sources})
add_library(ranktop::ranktop ALIAS ranktop_library)
target_link_libraries(ranktop_library PRIVATE ranktop_dist_core ranktop_standalone)
target_include_directories(ranktop_library INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
set_source_files_properties(interface/status.cpp PROPERTIES COMPILE_DEFINITIONS "RANKTOP_VERSION=\"${PROJECT_VERSION}\"")
# It is never unloaded, since it may have to finalise MPI at exit.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/interface/exports.map)
target_link_options(ranktop_library PRIVATE LINKER:--version-script=${exports},-z,defs,-z,nodelete)
set_target_properties(ranktop_library PROPERTIES OUTPUT_NAME ranktop EXPORT_NAME ranktop SOVERSION 1
                      LINK_DEPENDS ${exports} SKIP_BUILD_RPATH ON LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

ranktop_precompile(ranktop_library_headers)
set_target_properties(ranktop_library_headers PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_precompile_headers(ranktop_dist_core REUSE_FROM ranktop_library_headers)
target_precompile_headers(ranktop_library REUSE_FROM ranktop_library_headers)
target_precompile_headers(ranktop_dist REUSE_FROM ranktop_headers)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/ranktop)
install(TARGETS ranktop_library EXPORT ranktop INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ranktop TYPE INCLUDE)
install(EXPORT ranktop NAMESPACE ranktop:: FILE ranktopConfig.cmake DESTINATION ${config_folder})
write_basic_package_version_file(${PROJECT_BINARY_DIR}/ranktopConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/ranktopConfigVersion.cmake DESTINATION ${config_folder})
# The build folder serves as a package too.
export(EXPORT ranktop NAMESPACE ranktop:: FILE ${PROJECT_BINARY_DIR}/ranktopConfig.cmake)
