name: helm lint-dns
description: Find the DNS faults that break Helm charts on other people's clusters. Needs Helm on the PATH.
inputs:
  paths:
    description: Charts or folders of charts, one a line. Empty means those of ct.yaml, or the whole repository.
    default: ''
  flags:
    description: More flags, one a line, each as --flag or --flag=value.
    default: ''
  only-new:
    description: With true, a pull request is told only what it adds to its base branch, whose history is fetched.
    default: 'false'
runs:
  using: composite
  steps:
    - name: Download the executable
      shell: bash
      env:
        LINT_DNS_REPOSITORY: ${{ github.server_url }}/${{ github.action_repository }}
      run: sh "$GITHUB_ACTION_PATH/scripts/install-hook.sh" "$LINT_DNS_REPOSITORY"
    - name: Fetch the base branch
      if: inputs.only-new == 'true' && github.base_ref != ''
      shell: bash
      run: |
        base=refs/remotes/origin/$GITHUB_BASE_REF
        fetch=(git fetch --quiet --no-tags --no-recurse-submodules origin "+refs/heads/$GITHUB_BASE_REF:$base")
        if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
          "${fetch[@]}" --unshallow "$(git rev-parse HEAD)"
        elif ! git show-ref --quiet --verify "$base"; then
          "${fetch[@]}"
        fi
    - name: Check the charts
      shell: bash
      env:
        LINT_DNS_PATHS: ${{ inputs.paths }}
        LINT_DNS_FLAGS: ${{ inputs.flags }}
        LINT_DNS_ONLY_NEW: ${{ inputs.only-new }}
      run: |
        words=(--output "markdown=$GITHUB_STEP_SUMMARY")
        if [ "$LINT_DNS_ONLY_NEW" = true ] && [ -n "$GITHUB_BASE_REF" ]; then words+=("--new-since=origin/$GITHUB_BASE_REF"); fi
        while IFS= read -r word; do
          if [ -n "$word" ]; then words+=("$word"); fi
        done <<< "$LINT_DNS_FLAGS"$'\n--\n'"$LINT_DNS_PATHS"
        executable=$GITHUB_ACTION_PATH/dist/helm-lint-dns
        if [ -f "$executable.exe" ]; then executable+=.exe; fi
        "$executable" "${words[@]}"
