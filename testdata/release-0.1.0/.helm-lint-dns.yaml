version: 1
rules:
  host-network-dns-policy: error
  hardcoded-dns-server: "off"
ignore:
  - rule: hardcoded-cluster-domain
    files: "**/templates/mirror.yaml"
    reason: The mirror's cluster keeps the default domain.
exclude: ["charts/legacy-*"]
valuesSets:
  production: [envs/production.yaml]
rulesDirs: [rules]
namespace: apps
failOn: warning
