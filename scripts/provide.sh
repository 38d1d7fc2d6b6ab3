# shellcheck shell=bash
# Installs what packages.txt and environments.txt list. In shell, because a new machine may lack Python.

# Root's environments lie outside the checkout, where the lab's ordinary users can read them.
if ((EUID == 0)); then default_cache=/var/cache/ranktop-dev; else default_cache=$CHECKOUT/.dev; fi
RANKTOP_DEV_CACHE=$(realpath -m "${RANKTOP_DEV_CACHE:-$default_cache}")
export RANKTOP_DEV_CACHE
# Stands in for the system's compiler, libraries and tools where those are lacking.
TOOLCHAIN=$RANKTOP_DEV_CACHE/envs/toolchain
SPEAKER=dev
MAY_USE_APT=true

say() { echo "$SPEAKER: $*" >&2; }
die() { say "$@"; exit 1; }
rows() { grep -Ev '^(#|$)' "$CHECKOUT/scripts/$1"; }

# Probes

installed() { PATH=$PATH:/usr/sbin:/sbin command -v "$1"; }
compiles() { "${CXX:-g++}" -std=c++23 -fsyntax-only -x c++ - <<<"$1"; }
debian() { [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$1") == installed ]]; }
links() { "${CXX:-g++}" -x c++ - -o /dev/null "$1" <<<'int main() {}'; }
static_library() { links "-l:lib$1.a"; }
recent_compiler() { links -static-libstdc++ && compiles $'#include <expected>\nstd::expected<int, int> value;'; }
recent_cmake() { installed cmake && cmake --version | awk 'NR == 1 { print "3.25\n" $3 }' | sort -CV; }
recent_python() { installed python3 && python_with sys; }
recent_pytest() { python_with pytest; }
parallel_pytest() { python_with xdist; }
clang_19() { installed "$1-19" || [[ $("$1" --version) == *"version 19."* ]]; }
clang_compiler() { clang_19 clang++ >/dev/null && { installed clang++-19 || installed clang++; }; }
lib_fuzzer() { "$(clang_compiler)" -fsanitize=fuzzer -x c - -o /dev/null <<<'int LLVMFuzzerTestOneInput;'; }

# Prints the path of a Python of 3.11 or later that has the module.
python_with() {
    local python
    for python in "$TOOLCHAIN/bin/python3" /usr/bin/python3 python3; do
        "$python" -c "import sys, $1; assert sys.version_info >= (3, 11); print(sys.executable)" 2>/dev/null && return
    done
    return 1
}

present() {
    case $1 in
        \<*) compiles $'#if !__has_include('"$1"$')\n#error\n#endif' ;;
        *\)) local call=${1%)} && "${call%(*}" "${call#*(}" ;;
        *) installed "$1" ;;
    esac &>/dev/null
}

# conda-forge

conda_client() { type -P micromamba || type -P mamba || type -P conda || type -P "${MAMBA_EXE:-${CONDA_EXE:-}}"; }

# conda_install FOLDER PACKAGE...
conda_install() {
    local folder=$1 verb=create
    shift
    [[ ! -d $folder/conda-meta ]] || verb=install
    say "installing from conda-forge into $folder: $*"
    (
        umask 022
        MAMBA_ROOT_PREFIX=$RANKTOP_DEV_CACHE/mamba CONDA_PKGS_DIRS=$RANKTOP_DEV_CACHE/mamba/pkgs \
            "$(conda_client)" "$verb" --quiet --yes --prefix "$folder" --override-channels -c conda-forge "$@"
    ) </dev/null >&2
}

# The toolchain is not activated: its scripts would set compiler flags and change the tests' environment.
use_toolchain() {
    [[ -d $TOOLCHAIN/conda-meta ]] || return 0
    export PATH=$TOOLCHAIN/bin:$PATH
    [[ ! -x $TOOLCHAIN/bin/g++ ]] || export CXX=$TOOLCHAIN/bin/g++ CMAKE_PREFIX_PATH=$TOOLCHAIN
}

# provide_environment NAME 'PACKAGE...': makes it, unless it was made of the same packages.
provide_environment() {
    local folder=$RANKTOP_DEV_CACHE/envs/$1 packages
    [[ $(cat "$folder/.packages" 2>/dev/null) != "$2" ]] || return 0
    read -ra packages <<<"$2"
    rm -rf "$folder"
    conda_install "$folder" "${packages[@]}" && echo "$2" >"$folder/.packages" && return
    rm -rf "$folder"
    return 1
}

# provide_environments PURPOSE: makes the rows of environments.txt that are new or have changed.
provide_environments() {
    local name purposes line
    if ! conda_client >/dev/null; then
        say "found no micromamba, mamba or conda, so what only conda-forge has is left out"
        return
    fi
    while read -r name purposes line; do
        [[ ,$purposes, == *,$1,* ]] || continue
        provide_environment "$name" "$line" && continue
        [[ ${CI:-} != true ]] || die "could not make the $name environment"
        say "could not make the $name environment; going on without it"
    done < <(rows environments.txt)
}

# The choice between them

# survey GROUP...: sets `from_apt` to the Debian packages that are missing, and `lacking` to their groups.
survey() {
    local group probe apt conda packages
    from_apt=() lacking=
    while read -r group probe apt conda; do
        [[ " $* " == *" $group "* ]] || continue
        [[ $conda != - ]] || root_with_apt || continue
        present "$probe" </dev/null && continue
        IFS=, read -ra packages <<<"$apt"
        from_apt+=("${packages[@]}") lacking+=" $group "
    done < <(rows packages.txt)
}

# conda_packages GROUP...: prints the packages of those groups that are lacking. conda-forge's compiler
# and the system's do not see each other's libraries, so "build" and "unit" come together.
conda_packages() {
    local group conda groups=$lacking platform=linux-64
    [[ $(uname -m) == x86_64 ]] || platform=linux-$(uname -m)
    [[ ! $groups =~ build|unit ]] || groups+=" build unit "
    rows packages.txt | while read -r group _ _ conda; do
        if [[ " $* " == *" $group "* && $groups == *" $group "* && $conda != - ]]; then
            tr , '\n' <<<"${conda/\{platform\}/$platform}"
        fi
    done
}

root_with_apt() { $MAY_USE_APT && ((EUID == 0)) && installed apt-get >/dev/null; }

agrees_to_sudo() {
    local answer
    $MAY_USE_APT && installed apt-get >/dev/null && installed sudo >/dev/null && [[ -t 0 ]] || return 1
    say "these packages are missing: $*"
    read -rp "Install them with sudo and apt-get? No service is started or enabled. [y/N] " answer
    [[ $answer == [yY]* ]]
}

refuse_for_lack_of() {
    die "missing or too old: $* (by their names in Debian 12, which has g++ 12 and CMake 3.25)." \
        "Install them, or put micromamba, mamba or conda on PATH, with which no root is needed."
}

# provide GROUP...: makes sure of those groups of packages.txt.
provide() {
    local from_apt from_conda lacking
    use_toolchain
    survey "$@"
    ((${#from_apt[@]})) || return 0

    if root_with_apt; then
        "$CHECKOUT/scripts/apt_install.sh" "${from_apt[@]}" || say "apt-get failed"
        survey "$@"
    fi
    mapfile -t from_conda < <(conda_packages "$@")
    if ((${#from_conda[@]})) && conda_client >/dev/null; then
        conda_install "$TOOLCHAIN" "${from_conda[@]}"
        use_toolchain
        survey "$@"
    elif ((${#from_apt[@]} && EUID != 0)) && agrees_to_sudo "${from_apt[@]}"; then
        sudo "$CHECKOUT/scripts/apt_install.sh" "${from_apt[@]}"
        survey "$@"
    fi
    ((${#from_apt[@]} == 0)) || refuse_for_lack_of "${from_apt[@]}"
}
