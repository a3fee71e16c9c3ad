- id: helm-lint-dns
  name: helm lint-dns
  description: Find the DNS faults that break Helm charts on other people's clusters. Needs Helm on the PATH.
  language: node
  entry: helm-lint-dns
  args: [--cache, --quiet]
  files: \.(ya?ml|tpl|txt|json|tgz|lock|helmignore)$
  pass_filenames: false
