#!/bin/sh
# Installs the plugin into an empty Helm home as a user would, and checks a sound chart and a faulty one with it.
#
# Usage: smoke-test.sh ARGUMENTS OF "helm plugin install"
set -eu

charts=$(dirname -- "$0")/../testdata
home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
export HELM_DATA_HOME="$home/data" HELM_CACHE_HOME="$home/cache" HELM_CONFIG_HOME="$home/config"

helm plugin install "$@"
helm lint-dns "$charts/sound"
status=0
helm lint-dns "$charts/demo" --format json >"$home/report.json" 2>"$home/errors.txt" || status=$?
if [ "$status" != 1 ] || ! grep -q hardcoded-cluster-domain "$home/report.json"; then
  cat "$home/report.json" "$home/errors.txt"
  echo "The faulty chart must give exit code 1 and a hardcoded-cluster-domain. Its exit code was $status." >&2
  exit 1
fi
echo 'The smoke test passed.'
