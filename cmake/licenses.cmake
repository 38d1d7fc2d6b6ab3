# Gathers the notices that the program carries, from the installed packages whose code goes into it.
set(RANKTOP_LICENSES_FILE ${PROJECT_BINARY_DIR}/LICENSES.txt)
option(RANKTOP_REQUIRE_LICENSES "Fail unless the licence text of every library is found" OFF)

# The files that hold the licence of a package under PREFIX, as conda, Debian or Red Hat keep them.
function(ranktop_find_license result prefix conda debian)
    file(GLOB records ${prefix}/conda-meta/${conda}-[0-9]*.json)
    if(records)
        list(GET records 0 record)
        file(READ ${record} record)
        string(JSON unpacked ERROR_VARIABLE ignored GET "${record}" extracted_package_dir)
        file(GLOB files LIST_DIRECTORIES false ${unpacked}/info/licenses/*)
    else()
        file(GLOB files LIST_DIRECTORIES false ${prefix}/share/doc/${debian}/copyright
             ${prefix}/share/licenses/${conda}/* ${prefix}/share/licenses/${conda}-devel/*)
    endif()
    set(${result} ${files} PARENT_SCOPE)
endfunction()

function(ranktop_add_notice title text)
    string(REPEAT "=" 79 rule)
    string(STRIP "${text}" text)
    set(notices "${notices}\n${rule}\n${title}\n${rule}\n\n${text}\n" PARENT_SCOPE)
endfunction()

function(ranktop_add_library_notice name license include_folder conda debian)
    list(GET include_folder 0 include_folder)
    cmake_path(GET include_folder PARENT_PATH prefix)
    ranktop_find_license(files ${prefix} ${conda} ${debian})
    set(text "")
    foreach(file IN LISTS files)
        file(READ ${file} part)
        string(APPEND text "${part}\n")
    endforeach()
    if(NOT files AND RANKTOP_REQUIRE_LICENSES)
        message(FATAL_ERROR "Found no licence text of ${name} for ${prefix}. If conda's package cache has been "
                            "cleaned, delete that folder, and ./dev package makes it again.")
    elseif(NOT files)
        set(text "Its text was not installed on the machine that built this program.")
    endif()
    ranktop_add_notice("${name} (${license})" "${text}")
    set(notices "${notices}" PARENT_SCOPE)
endfunction()

block()
    set(notices "ranktop is under the MIT licence, and contains the libraries that follow it.\n")
    file(READ ${PROJECT_SOURCE_DIR}/LICENSE own)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/LICENSE)
    ranktop_add_notice("ranktop (MIT)" "${own}")

    get_target_property(fmt_include fmt::fmt-header-only INTERFACE_INCLUDE_DIRECTORIES)
    ranktop_add_library_notice(fmt MIT "${fmt_include}" fmt libfmt-dev)
    ranktop_add_library_notice(RapidJSON MIT ${RAPIDJSON_INCLUDE_DIR} rapidjson rapidjson-dev)
    ranktop_add_library_notice(zlib Zlib ${ZLIB_INCLUDE_DIR} zlib zlib1g-dev)
    ranktop_add_library_notice(Zstandard BSD-3-Clause ${ZSTD_INCLUDE_DIR} zstd libzstd-dev)
    ranktop_add_notice("libstdc++ and libgcc (GPL-3.0-or-later WITH GCC-exception-3.1)"
        "Copyright (C) Free Software Foundation, Inc. The GCC Runtime Library Exception\nlets a compiled program that contains them be passed on under its own terms.")

    # Copied only if it differs, so that configuring again compiles nothing.
    file(WRITE ${RANKTOP_LICENSES_FILE}.new "${notices}")
    file(COPY_FILE ${RANKTOP_LICENSES_FILE}.new ${RANKTOP_LICENSES_FILE} ONLY_IF_DIFFERENT)
endblock()
