name: lint-dns
version: 0.1.0
usage: find the DNS faults that break a chart on other people's clusters
description: |-
  Renders a chart under many values sets, and shows the lines that hardcode cluster.local, choose a dnsPolicy that
  cannot work, or write a name that will not resolve. See "helm lint-dns --help".
command: $HELM_PLUGIN_DIR/dist/helm-lint-dns
hooks:
  install: sh "$HELM_PLUGIN_DIR/scripts/install-hook.sh"
  update: sh "$HELM_PLUGIN_DIR/scripts/install-hook.sh"
