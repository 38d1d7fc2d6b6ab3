# The toolchain of `./dev package`: conda-forge's compiler, which links against glibc 2.28 whatever this machine has.
#
#   RANKTOP_ARCH            x86_64 or aarch64
#   RANKTOP_ENVIRONMENT     the conda environment that holds the compiler and the libraries
#   RANKTOP_ARCH_LIBRARIES  when that is not this machine's processor: a prefix with zlib and zstd for it
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES RANKTOP_ARCH RANKTOP_ENVIRONMENT RANKTOP_ARCH_LIBRARIES)

set(triple ${RANKTOP_ARCH}-conda-linux-gnu)
set(CMAKE_CXX_COMPILER ${RANKTOP_ENVIRONMENT}/bin/${triple}-g++)

if(NOT RANKTOP_ARCH STREQUAL CMAKE_HOST_SYSTEM_PROCESSOR)
    set(CMAKE_SYSTEM_NAME Linux)
    set(CMAKE_SYSTEM_PROCESSOR ${RANKTOP_ARCH})
    set(CMAKE_CROSSCOMPILING_EMULATOR qemu-${RANKTOP_ARCH} -L ${RANKTOP_ENVIRONMENT}/${triple}/sysroot)
endif()

# Nothing of this machine's own may slip in.
set(CMAKE_PREFIX_PATH ${RANKTOP_ARCH_LIBRARIES} ${RANKTOP_ENVIRONMENT})
set(CMAKE_FIND_ROOT_PATH ${CMAKE_PREFIX_PATH})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind INCLUDE LIBRARY PACKAGE)
    set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
