#!/bin/sh
# Packages' install scripts find this in place of Debian's service tools. It starts nothing, and records
# new services as disabled, so that a later upgrade leaves them off too.
tool=${0##*/}
for word; do
    shift
    case $tool:$word in
        deb-systemd-helper:enable) word=update-state ;;
        update-rc.d:defaults) word=defaults-disabled ;;
    esac
    set -- "$@" "$word"
done
case $tool in
    deb-systemd-helper | update-rc.d) PATH=/usr/sbin:/usr/bin:/sbin:/bin exec "$tool" "$@" ;;
esac
