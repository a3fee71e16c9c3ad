#!/bin/sh
# The build copies this to dist/helm-lint-dns, where an install from a release has the executable.
if ! command -v node >/dev/null 2>&1; then
  echo 'error: This copy of helm lint-dns was built for Node.js, which is not on the PATH. Install Node.js 20 or later, or a release of the plugin.' >&2
  exit 2
fi
exec node "${0%/*}/../bin/helm-lint-dns.cjs" "$@"
