name: helm lint-dns
description: Find the DNS faults that break Helm charts on other people's clusters. Needs Helm and Node.js 20 or later on the PATH.
inputs:
  paths:
    description: Charts or folders of charts, one a line. Empty means those of ct.yaml, or the whole repository.
    default: ''
  flags:
    description: More flags, one a line, each as --flag or --flag=value.
    default: ''
runs:
  using: composite
  steps:
    - name: Check the charts
      shell: bash
      env:
        LINT_DNS_PATHS: ${{ inputs.paths }}
        LINT_DNS_FLAGS: ${{ inputs.flags }}
      run: |
        node "$GITHUB_ACTION_PATH/scripts/build.js"
        words=(--output "markdown=$GITHUB_STEP_SUMMARY")
        while IFS= read -r word; do
          if [ -n "$word" ]; then words+=("$word"); fi
        done <<< "$LINT_DNS_FLAGS"$'\n--\n'"$LINT_DNS_PATHS"
        node "$GITHUB_ACTION_PATH/bin/helm-lint-dns.cjs" "${words[@]}"
