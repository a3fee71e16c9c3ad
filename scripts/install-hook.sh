#!/bin/sh
# Provides dist/helm-lint-dns, which plugin.yaml and action.yml start: the released executable of this version, or else
# a build that runs on Node.js.
#
# Usage: install-hook.sh [REPOSITORY_URL]    By default, the repository that this one was cloned from.
set -eu

CDPATH='' cd -- "$(dirname -- "$0")/.."
version=$(sed -n 's/^version: \([0-9A-Za-z.+-]*\).*/\1/p' plugin.yaml)
stage=.download

say() { printf 'helm lint-dns: %s\n' "$1" >&2; }
has() { command -v "$1" >/dev/null 2>&1; }

stop() {
  say "$1"
  # Helm keeps a plugin whose hook has failed, and then refuses to install it.
  [ -z "${HELM_PLUGIN_DIR:-}" ] || say 'Run "helm plugin uninstall lint-dns" before you install it again.'
  exit 1
}

# The names are those of scripts/lib/platforms.js.
case $(uname -s) in
  Linux) if ldd --version 2>&1 | grep -qi musl; then os=linux-musl; else os=linux; fi ;;
  Darwin) os=darwin ;;
  MINGW* | MSYS* | CYGWIN*) os=windows ;;
  *) os=$(uname -s) ;;
esac
case $(uname -m) in
  x86_64 | amd64) arch=amd64 ;;
  aarch64 | arm64) arch=arm64 ;;
  *) arch=$(uname -m) ;;
esac
executable=helm-lint-dns
[ "$os" != windows ] || executable=helm-lint-dns.exe

# Prints the URL of the folder that holds this version's files, or nothing for a repository on disk.
release_url() {
  if [ -n "${HELM_LINT_DNS_RELEASE_URL:-}" ]; then
    printf '%s\n' "${HELM_LINT_DNS_RELEASE_URL%/}"
    return
  fi
  printf '%s\n' "${1-$(git config --file .git/config remote.origin.url 2>/dev/null)}" | sed -En \
    -e 's#(\.git)?/*$##' \
    -e 's#^(git\+)?ssh://([^@/]*@)?([^:/]+)(:[0-9]+)?/#https://\3/#' \
    -e 's#^[^@:/]+@([^:/]+):/?#https://\1/#' \
    -e "s#^https?://[^/]+/.+#&/releases/download/v$version#p"
}

fetch() {
  if has curl; then
    curl --fail --silent --location --retry 2 --connect-timeout 20 --speed-limit 1 --speed-time 60 --output "$2" "$1"
  elif wget --version >/dev/null 2>&1; then
    wget --quiet --tries=3 --timeout=60 --output-document="$2" "$1"
  else
    # BusyBox's, of which some builds crash on a timeout flag.
    wget -q -O "$2" "$1"
  fi
}

sha256() {
  if has sha256sum; then sha256sum; elif has shasum; then shasum -a 256; else openssl dgst -sha256 -r; fi | cut -d ' ' -f 1
}

# Installs the executable from the release at $1. If there is none, it says why and fails. A bad one ends the install.
download() {
  archive=helm-lint-dns-$version-$os-$arch.tgz
  checksums=helm-lint-dns-$version-checksums.txt
  # The URL may hold a password.
  shown=$(printf '%s\n' "$1" | sed 's#://[^/]*@#://#')
  has curl || has wget || { say "Neither curl nor wget is on the PATH to download the executable."; return 1; }
  has sha256sum || has shasum || has openssl || { say "None of sha256sum, shasum and openssl is on the PATH to verify a download."; return 1; }

  trap 'rm -rf "$stage"' EXIT
  trap 'exit 1' HUP INT TERM
  { rm -rf "$stage" && mkdir "$stage"; } || stop "Cannot write to $PWD."
  fetch "$1/$checksums" "$stage/$checksums" || { say "Cannot download $shown/$checksums. The version is not released, or the host cannot be reached."; return 1; }
  expected=$(tr -d '\r' <"$stage/$checksums" | awk -v name="$archive" '$2 == name { print $1 }')
  [ -n "$expected" ] || { say "The release at $shown has no executable for $os-$arch."; return 1; }

  say "Downloading $shown/$archive"
  fetch "$1/$archive" "$stage/$archive" || { say "The download failed."; return 1; }
  [ "$(sha256 <"$stage/$archive")" = "$expected" ] ||
    stop "$archive does not match its checksum, so it was not installed. Try again; if it stays so, tell the release's publisher."
  (cd "$stage" && tar -xzf "$archive") || stop "Cannot unpack $archive. Check that tar and gzip are on the PATH, and that the disk has room."

  unpacked=$stage/helm-lint-dns
  if ! "$unpacked/bin/$executable" --plugin-version >/dev/null; then
    say "The executable for $os-$arch does not start on this machine."
    [ "$os" != linux-musl ] || say 'It needs the C++ library: run "apk add libstdc++".'
    return 1
  fi
  { rm -rf dist && mkdir dist && mv "$unpacked/bin/$executable" "$unpacked"/*LICENSES.txt dist; } || stop "Cannot write to $PWD/dist."
  echo "$version" >dist/.release
}

# Prints what keeps Node.js from building the plugin, if anything does.
node_problem() {
  if ! has node; then
    echo "Node.js is not on the PATH"
  elif [ "$(node --version | sed 's/^v\([0-9]*\).*/\1/')" -lt 20 ]; then
    echo "Node.js $(node --version) is too old"
  elif ! has npm; then
    echo "npm is not on the PATH"
  fi
}

build() {
  problem=$(node_problem)
  [ -z "$problem" ] ||
    stop "There is no executable to install, and the plugin cannot be built: $problem. Mend the cause above, or install Node.js 20 or later with npm."
  say "Building with Node.js"
  if [ "$os" = windows ]; then
    # Windows cannot start the shell script that a plain build leaves.
    node scripts/executable.js "$PWD/dist/$executable"
  else
    node scripts/build.js
  fi || stop "The build failed; mend the cause above."
}

# Helm links a checkout into its plugins, and whoever installs one wants the code that is in it.
if [ -L "${HELM_PLUGIN_DIR:-}" ] && [ -z "$(node_problem)" ]; then
  build
elif [ "$(cat dist/.release 2>/dev/null)" != "$version" ]; then
  url=$(release_url "$@")
  if [ -z "$url" ]; then
    say "This copy does not come from a host that has releases."
    build
  else
    download "$url" || build
  fi
fi
