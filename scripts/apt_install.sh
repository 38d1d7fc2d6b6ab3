#!/usr/bin/env bash
# apt_install.sh PACKAGE...: installs Debian packages without starting or enabling their services, and
# without changing which program a generic name such as mpirun stands for.
set -euo pipefail

stand_ins=$(dirname "$(realpath "$0")")/no_services
choices() { update-alternatives --get-selections | awk '{ print $1, $3 }' | LC_ALL=C sort; }
before=$(choices)

restore_choices() {
    local name old new
    LC_ALL=C join <(echo "$before") <(choices) | while read -r name old new; do
        [[ $old == "$new" ]] || update-alternatives --set "$name" "$old"
    done
}
trap restore_choices EXIT

echo "dev: installing with apt-get: $*" >&2
exec </dev/null >&2
apt-get update -qq || echo "dev: going on with the package lists as they are"
DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 apt-get install -qq --yes --no-install-recommends --no-remove \
    -o Dpkg::Use-Pty=0 -o DPkg::Lock::Timeout=300 -o DPkg::Path="$stand_ins:/usr/sbin:/usr/bin:/sbin:/bin" "$@"
