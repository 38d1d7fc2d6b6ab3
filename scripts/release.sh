# shellcheck shell=bash
# Builds ranktop to run elsewhere: with conda-forge's compiler, against glibc 2.28, for x86_64 or aarch64.

conda_platform() { if [[ $1 == x86_64 ]]; then echo linux-64; else echo "linux-$1"; fi; }

# debian_libraries FOLDER: unpacks Debian's zlib and zstd for Arm there. It needs no root and installs nothing.
debian_libraries() {
    local state=$1/apt file
    local options=(-qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)"
        -o Dir::State::Lists="$state/lists" -o Dir::State::status=/dev/null -o Dir::Cache="$state")
    installed apt-get >/dev/null && mkdir -p "$state/lists/partial" "$1/usr/lib" || return 1
    (cd "$state" && apt-get "${options[@]}" update && apt-get "${options[@]}" download zlib1g-dev libzstd-dev) >&2 ||
        return 1
    for file in "$state"/*.deb; do dpkg-deb --extract "$file" "$1" || return 1; done
    mv "$1"/usr/{include,lib,share} "$1" && mv "$1"/lib/*/lib{z,zstd}.a "$1/lib" && rm -r "$state"
}

# provide_foreign_libraries ARCH FOLDER: zlib and zstd for another processor than this machine's.
provide_foreign_libraries() {
    [[ ! -f $2/lib/libzstd.a ]] || return 0
    rm -rf "$2"
    CONDA_SUBDIR=$(conda_platform "$1") conda_install "$2" --no-deps zlib zstd zstd-static 2>/dev/null && return
    say "taking zlib and zstd for $1 from Debian, since conda-forge did not give them"
    rm -rf "$2"
    [[ $1 == aarch64 ]] && debian_libraries "$2" && return
    die "could not get zlib and zstd for $1. Run ./dev package on an $1 machine."
}

# configure_release ARCH: makes the toolchain, and sets BUILD to a folder that is ready for `build`.
configure_release() {
    local arch=$1 platform environment=$RANKTOP_DEV_CACHE/envs/release-$1 packages libraries=
    [[ $arch == x86_64 || $arch == aarch64 ]] || die "cannot build for '$arch': choose x86_64 or aarch64"
    conda_client >/dev/null ||
        die "a package is built with conda-forge's compiler. Put micromamba, mamba or conda on PATH: none needs root."
    platform=$(conda_platform "$arch")
    packages="gxx_impl_$platform=14.3 sysroot_$platform=2.28 fmt=12 rapidjson zstd"
    provide release
    if [[ $arch == "$(uname -m)" ]]; then
        packages+=" zlib zstd-static"
    else
        # The program prints its own man page and completions.
        [[ $arch == aarch64 ]] || die "x86_64 packages can be built only on an x86_64 machine"
        provide cross
        libraries=$environment-libraries
        provide_foreign_libraries "$arch" "$libraries"
    fi
    provide_environment "release-$arch" "$packages" || die "could not get the compiler from conda-forge"

    BUILD=$CHECKOUT/build-release-$arch
    # A user's flags could tie the program to this machine.
    unset CXXFLAGS LDFLAGS CPATH CPLUS_INCLUDE_PATH LIBRARY_PATH LD_RUN_PATH CMAKE_PREFIX_PATH
    CI='' CXX=$environment/bin/$arch-conda-linux-gnu-g++ configure --toolchain "$CHECKOUT/cmake/release_toolchain.cmake" \
        -DRANKTOP_ARCH="$arch" -DRANKTOP_ENVIRONMENT="$environment" -DRANKTOP_ARCH_LIBRARIES="$libraries" \
        -DRANKTOP_REQUIRE_LICENSES=ON
}

# package ARCH: writes a tarball and a wheel into dist/.
package() (
    emulator=()
    [[ $1 == "$(uname -m)" ]] || emulator=("qemu-$1" -L "$RANKTOP_DEV_CACHE/envs/release-$1/$1-conda-linux-gnu/sysroot")
    configure_release "$1"
    provide python
    build ranktop ranktop_library
    PYTHONPATH=scripts "$(python_with sys)" -B -m shipping.package "$BUILD" "$1" dist "${emulator[@]}"
)

# Builds what tests/package tries, if that is among the tests selected, before they run side by side.
package_for_tests() {
    (($# == 0)) || [[ " $* " =~ \ tests(/package[^\ ]*|/)?\  ]] || return 0
    conda_client >/dev/null || return 0
    provide shells
    package "$(uname -m)" >&2
    [[ $(uname -m) == x86_64 ]] || return 0
    # The agent holds all that depends on the processor, and builds in a third of the time.
    (configure_release aarch64 && build ranktop-agent ranktop-shim unwind_self)
}
