#!/bin/sh
# Installs those of the named Debian or Ubuntu packages that are missing.
set -eu

if ! command -v apt-get >/dev/null; then
  echo "This is not Debian or Ubuntu. The build needs your system's equivalents of: $*" >&2
  exit 0
fi

missing=
for package in "$@"; do
  dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

as_root=
[ "$(id -u)" = 0 ] || as_root=sudo
echo "Installing:$missing"
$as_root apt-get update -qq
# shellcheck disable=SC2086 # It is a list of words.
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
