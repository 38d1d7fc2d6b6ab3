# Installs the program with its notices, and the man page and completions that it prints. src/dist installs the library.
include(GNUInstallDirs)

# Installs what `ranktop ARGUMENT...` prints as PATH below share/.
function(ranktop_install_output path)
    set(file ${PROJECT_BINARY_DIR}/share/${path})
    cmake_path(GET file PARENT_PATH folder)
    file(MAKE_DIRECTORY ${folder})
    # With the program itself, so that `cmake --install` finds them after any build of it.
    add_custom_command(TARGET ranktop POST_BUILD
                       COMMAND ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:ranktop> ${ARGN} > ${file})
    cmake_path(GET path PARENT_PATH destination)
    install(FILES ${file} DESTINATION ${CMAKE_INSTALL_DATADIR}/${destination})
endfunction()

install(TARGETS ranktop)
install(FILES ${RANKTOP_LICENSES_FILE} TYPE DOC)
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
    message(STATUS "Without CMAKE_CROSSCOMPILING_EMULATOR, there will be no man page and no completions")
else()
    ranktop_install_output(man/man1/ranktop.1 manual)
    ranktop_install_output(bash-completion/completions/ranktop completions bash)
    ranktop_install_output(zsh/site-functions/_ranktop completions zsh)
    ranktop_install_output(fish/vendor_completions.d/ranktop.fish completions fish)
endif()
