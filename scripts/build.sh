# shellcheck shell=bash
# Drives CMake, Ninja and ccache.

BUILD=$(realpath -m "${RANKTOP_BUILD_DIR:-build}")
export RANKTOP=$BUILD/ranktop
# With paths relative to the checkout, a clone in another folder hits the same cache entries.
export CCACHE_BASEDIR=$CHECKOUT CCACHE_NOHASHDIR=1
# Without these, ccache passes over files that use a precompiled header, or reads its 90 MB again for each.
export CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_INODECACHE=1

# configure [CMAKE_OPTION...]
configure() {
    local compiler output options=(-DCMAKE_INSTALL_LIBDIR=lib "$@")
    compiler=$(command -v "${CXX:-g++}")
    ! installed ccache >/dev/null || options+=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache)
    [[ ${CI:-} != true ]] || options+=(-DRANKTOP_WERROR=ON)
    # CMake keeps the libraries that it found for an earlier compiler, or in an earlier place.
    if [[ -f $BUILD/.toolchain && $(<"$BUILD/.toolchain") != "$compiler $CHECKOUT" ]]; then options+=(--fresh); fi
    output=$(CXX=$compiler cmake -S . -B "$BUILD" -G Ninja "${options[@]}" 2>&1) || die "CMake failed:"$'\n'"$output"
    echo "$compiler $CHECKOUT" >"$BUILD/.toolchain"
}

# Progress goes to stderr, which leaves stdout to the program that runs next.
build() { ninja -C "$BUILD" "$@" >&2; }
