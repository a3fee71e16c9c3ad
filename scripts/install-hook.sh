#!/bin/sh
# Builds the plugin after "helm plugin install" or "helm plugin update" from git or from a checkout.
set -eu

stop() {
  echo "helm lint-dns: $1 Then run \"helm plugin uninstall lint-dns\" and install it again." >&2
  exit 1
}

command -v node >/dev/null 2>&1 || stop "Node.js is not on the PATH. Install Node.js 20 or later."
version=$(node --version)
major=${version#v}
[ "${major%%.*}" -ge 20 ] || stop "Node.js $version is too old. Install Node.js 20 or later."
command -v npm >/dev/null 2>&1 || stop "npm is not on the PATH. Install it, or use the release archive, which needs no build."

node "$HELM_PLUGIN_DIR/scripts/build.js" || stop "The build failed; mend the cause above."
