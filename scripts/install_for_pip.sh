#!/usr/bin/env bash
# install_for_pip.sh PREFIX: builds ranktop and installs it there. It takes the system's tools if they suffice, and
# otherwise conda-forge's, but never calls apt-get or sudo. CMAKE_ARGS may hold further options for the system's.
set -euo pipefail

CHECKOUT=$(dirname "$(dirname "$(realpath "$0")")")
cd "$CHECKOUT"
source scripts/supported.sh
# pip deletes its clone, so the toolchain is kept elsewhere.
RANKTOP_DEV_CACHE=${RANKTOP_DEV_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/ranktop}
RANKTOP_BUILD_DIR=build-pip
source scripts/provide.sh
source scripts/build.sh
source scripts/release.sh
SPEAKER=ranktop MAY_USE_APT=false

survey build
mapfile -t needed < <(printf '%s\n' "${from_apt[@]}" | grep -vx -e ccache -e '')
if ((${#needed[@]} == 0)); then
    read -ra options <<<"${CMAKE_ARGS:-}"
    CI='' configure "${options[@]}"
elif conda_client >/dev/null; then
    configure_release "$(uname -m)"
else
    refuse_for_lack_of "${needed[@]}"
fi
build ranktop ranktop_library
cmake --install "$BUILD" --strip --prefix "$1" >/dev/null
