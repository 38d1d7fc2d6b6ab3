# shellcheck shell=bash
# Ends the script on a system that ranktop does not run on, before anything relies on Linux's tools.
case $(uname -sm) in
    'Linux x86_64' | 'Linux aarch64') ;;
    *)
        echo "ranktop runs only on Linux, on x86_64 or aarch64, and this is $(uname -sm)." \
            "Install it on the cluster, and run it there through ssh." >&2
        exit 1
        ;;
esac
