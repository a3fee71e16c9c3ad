name: Release
on:
  push:
    tags: ['v*']
permissions:
  contents: read
defaults:
  run:
    shell: bash
jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - name: Check that the tag names this version
        run: |
          version=$(node --print "require('./package.json').version")
          if [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but installs look for v$version."
            exit 1
          fi
      - run: npm test
      - run: npm run package
      - name: Sign
        env:
          SIGNING_KEY: ${{ secrets.SIGNING_KEY }}
          SIGNING_PASSPHRASE: ${{ secrets.SIGNING_PASSPHRASE }}
        run: |
          if [ -z "$SIGNING_KEY" ]; then
            echo '::error::Store an armored secret PGP key in the secret SIGNING_KEY.'
            exit 1
          fi
          export GNUPGHOME=$RUNNER_TEMP/gnupg
          mkdir -m 700 "$GNUPGHOME"
          trap 'gpgconf --kill gpg-agent; rm -rf "$GNUPGHOME"' EXIT
          gpg --batch --import <<< "$SIGNING_KEY"
          printf '%s\n' "$SIGNING_PASSPHRASE" > "$GNUPGHOME/passphrase"
          node scripts/sign.js --passphrase-file "$GNUPGHOME/passphrase" release/*.tgz
          gpg --export > release/helm-lint-dns.gpg
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: release
          compression-level: 0

  smoke-test:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-amd64, runner: ubuntu-latest }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm }
          - { platform: linux-musl-amd64, runner: ubuntu-latest }
          - { platform: linux-musl-arm64, runner: ubuntu-24.04-arm }
          - { platform: darwin-amd64, runner: macos-15-intel }
          - { platform: darwin-arm64, runner: macos-latest }
          - { platform: windows-amd64, runner: windows-latest }
    runs-on: ${{ matrix.runner }}
    env:
      PLATFORM: ${{ matrix.platform }}
    steps:
      - uses: actions/checkout@v4
      - uses: azure/setup-helm@v4
        with:
          version: v4.2.0
      - uses: actions/download-artifact@v4
        with:
          name: release
          path: release
      - name: Verify, install and run the archive
        run: |
          smoke=(sh scripts/smoke-test.sh release/helm-lint-dns-*-"$PLATFORM".tgz --keyring release/helm-lint-dns.gpg)
          if [[ $PLATFORM == linux-musl-* ]]; then
            docker run --rm --volume "$PWD:/src" --volume "$(command -v helm):/usr/local/bin/helm" --workdir /src \
              alpine:3 sh -c 'apk add libstdc++ && "$@"' sh "${smoke[@]}"
          else
            "${smoke[@]}"
          fi

  publish:
    needs: smoke-test
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: release
          path: release
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" release/* --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes

  install-from-git:
    needs: publish
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-latest, macos-latest, windows-latest]
        helm: [v3.19.0, v4.2.0]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: azure/setup-helm@v4
        with:
          version: ${{ matrix.helm }}
      - name: Install from the git URL, which must download the executable
        env:
          UNSIGNED: ${{ startsWith(matrix.helm, 'v4') && '--verify=false' || '' }}
        run: |
          sh scripts/smoke-test.sh "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" --version "$GITHUB_REF_NAME" ${UNSIGNED:+"$UNSIGNED"} 2>&1 | tee smoke.log
          if grep 'Building with Node.js' smoke.log; then exit 1; fi
