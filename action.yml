name: helm lint-dns
description: Find the DNS faults that break Helm charts on other people's clusters. Needs Helm on the PATH.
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
    - name: Download the executable
      shell: bash
      env:
        LINT_DNS_REPOSITORY: ${{ github.server_url }}/${{ github.action_repository }}
      run: sh "$GITHUB_ACTION_PATH/scripts/install-hook.sh" "$LINT_DNS_REPOSITORY"
    - name: Check the charts
      shell: bash
      env:
        LINT_DNS_PATHS: ${{ inputs.paths }}
        LINT_DNS_FLAGS: ${{ inputs.flags }}
      run: |
        words=(--output "markdown=$GITHUB_STEP_SUMMARY")
        while IFS= read -r word; do
          if [ -n "$word" ]; then words+=("$word"); fi
        done <<< "$LINT_DNS_FLAGS"$'\n--\n'"$LINT_DNS_PATHS"
        executable=$GITHUB_ACTION_PATH/dist/helm-lint-dns
        if [ -f "$executable.exe" ]; then executable+=.exe; fi
        "$executable" "${words[@]}"
