# These spend little time of their own. Built for size, they keep the program under 10 MB and the agent light.
set(small_layers node/comm node/probe node/gpu view/plot view/flame view/html view/cluster cli)
set(for_size $<$<CONFIG:Release>:-Os>)

ranktop_precompile(ranktop_headers)
ranktop_precompile(ranktop_small_headers)
target_compile_options(ranktop_small_headers PRIVATE ${for_size})

# Makes a library of all sources under FOLDER: node/python becomes ranktop_node_python.
function(ranktop_layer folder)
    string(REPLACE "/" "_" name ${folder})
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
    add_library(ranktop_${name} STATIC ${sources})
    target_include_directories(ranktop_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
    target_link_libraries(ranktop_${name} PUBLIC ${ARGN})
    if(folder IN_LIST small_layers)
        target_compile_options(ranktop_${name} PRIVATE ${for_size})
        target_precompile_headers(ranktop_${name} REUSE_FROM ranktop_small_headers)
    else()
        target_precompile_headers(ranktop_${name} REUSE_FROM ranktop_headers)
    endif()
    # The files of FOLDER/assets may be embedded with .incbin, by FOLDER/assets.cpp.
    file(GLOB assets CONFIGURE_DEPENDS ${folder}/assets/*)
    if(assets)
        set_source_files_properties(${folder}/assets.cpp PROPERTIES OBJECT_DEPENDS "${assets}"
            COMPILE_DEFINITIONS "RANKTOP_ASSETS=\"${CMAKE_CURRENT_SOURCE_DIR}/${folder}/assets\"")
    endif()
endfunction()

ranktop_layer(base ranktop_fmt ranktop_rapidjson Threads::Threads)
ranktop_layer(model ranktop_base)
ranktop_layer(launch ranktop_model)
ranktop_layer(wire ranktop_model)

ranktop_layer(node/procfs ranktop_model)
ranktop_layer(node/target ranktop_node_procfs)
ranktop_layer(node/python ranktop_node_target)
ranktop_layer(node/wait ranktop_node_target)
ranktop_layer(node/native ranktop_node_target ranktop_zlib)
# The shared libstdc++ does not export the demangler that can be cut short.
target_link_options(ranktop_node_native INTERFACE -static-libstdc++)
ranktop_layer(node/sample ranktop_node_python ranktop_node_native ranktop_node_wait)
ranktop_layer(node/discover ranktop_node_sample ranktop_launch)
ranktop_layer(node/comm ranktop_node_python ranktop_node_native)
ranktop_layer(node/gpu ranktop_node_procfs ${CMAKE_DL_LIBS})
ranktop_layer(node/usage ranktop_node_gpu)
ranktop_layer(node/probe ranktop_node_gpu ranktop_node_target ranktop_launch)
ranktop_layer(node/profile ranktop_node_sample)
ranktop_layer(node/agent ranktop_node_discover ranktop_node_comm ranktop_node_usage ranktop_node_probe
              ranktop_node_profile ranktop_wire)

ranktop_layer(slurm ranktop_wire ranktop_zstd)
ranktop_layer(fleet ranktop_launch ranktop_slurm ranktop_wire ranktop_zstd)
ranktop_layer(store ranktop_wire ranktop_zstd)
ranktop_layer(analysis ranktop_model)

ranktop_layer(view/text ranktop_analysis)
ranktop_layer(view/json ranktop_view_text)
ranktop_layer(view/plot ranktop_view_text)
ranktop_layer(view/flame ranktop_view_text)
ranktop_layer(view/html ranktop_view_plot ranktop_view_flame ranktop_view_json)
ranktop_layer(view/tui ranktop_view_text)
ranktop_layer(view/cluster ranktop_view_tui)

add_subdirectory(dist)

file(GLOB_RECURSE agent_sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS
     base/*pp model/*pp launch/*pp wire/*pp node/*pp)
list(JOIN agent_sources "\n" lines)
file(CONFIGURE OUTPUT agent_sources.txt CONTENT "${lines}\n")
add_custom_command(OUTPUT stamp.cpp VERBATIM
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=stamp.cpp -DVERSION=${PROJECT_VERSION} -DLIST=agent_sources.txt
            -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR} -P ${PROJECT_SOURCE_DIR}/cmake/stamp.cmake
    DEPENDS ${agent_sources} ${CMAKE_CURRENT_BINARY_DIR}/agent_sources.txt ${PROJECT_SOURCE_DIR}/cmake/stamp.cmake)

add_executable(ranktop-agent node/agent/main.cpp ${CMAKE_CURRENT_BINARY_DIR}/stamp.cpp)
target_link_options(ranktop-agent PRIVATE LINKER:--undefined=ranktop_agent_stamp)
target_link_libraries(ranktop-agent PRIVATE ranktop_node_agent ranktop_standalone)
target_link_options(ranktop-agent PRIVATE $<$<CONFIG:Release>:-s>)
set(agent_file ${CMAKE_CURRENT_BINARY_DIR}/ranktop-agent)
set_target_properties(ranktop-agent PROPERTIES SKIP_BUILD_RPATH ON)

add_library(ranktop-shim MODULE node/shim/main.cpp)
target_compile_options(ranktop-shim PRIVATE -fno-exceptions -fno-stack-protector)
target_link_libraries(ranktop-shim PRIVATE ranktop_standalone)
target_link_options(ranktop-shim PRIVATE -nostdlib -s)
set_target_properties(ranktop-shim PROPERTIES PREFIX "" SKIP_BUILD_RPATH ON)
set(shim_file ${CMAKE_CURRENT_BINARY_DIR}/ranktop-shim.so)

ranktop_layer(cli ranktop_fleet ranktop_node_procfs ranktop_store ranktop_view_html ranktop_view_cluster ranktop_dist)
add_dependencies(ranktop_cli ranktop-agent ranktop-shim)
# Every allocation passes through it.
set_source_files_properties(cli/job/slabs.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2> SKIP_PRECOMPILE_HEADERS ON)
file(GLOB demo_files cli/demo/*.py)
set_source_files_properties(cli/embedded.cpp PROPERTIES
    OBJECT_DEPENDS "${agent_file};${shim_file};${RANKTOP_LICENSES_FILE};${demo_files}"
    COMPILE_DEFINITIONS "RANKTOP_AGENT_FILE=\"${agent_file}\";RANKTOP_SHIM_FILE=\"${shim_file}\";RANKTOP_LICENSES_FILE=\"${RANKTOP_LICENSES_FILE}\";RANKTOP_DEMO_FOLDER=\"${CMAKE_CURRENT_SOURCE_DIR}/cli/demo\"")
set_source_files_properties(cli/flags/command_line.cpp cli/cluster/cluster_command.cpp cli/about/manual_page.cpp
    PROPERTIES COMPILE_DEFINITIONS "RANKTOP_VERSION=\"${PROJECT_VERSION}\"")

add_executable(ranktop cli/main.cpp)
target_link_libraries(ranktop PRIVATE ranktop_cli ranktop_standalone)
set_target_properties(ranktop PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} SKIP_BUILD_RPATH ON)
include(../cmake/install.cmake)
