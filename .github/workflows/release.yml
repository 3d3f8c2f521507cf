# A tag such as v1.2.3 builds every file, runs each binary on its own kind of machine, and only then publishes.
name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
defaults:
  run: { shell: bash }
jobs:
  test:
    uses: ./.github/workflows/ci.yml

  build:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - id: deno
        run: echo "version=$(jq -r .optionalDependencies.deno package.json)" >> "$GITHUB_OUTPUT"
      - uses: denoland/setup-deno@v2
        with:
          deno-version: ${{ steps.deno.outputs.version }}
      - run: |
          deno task release --version "$GITHUB_REF_NAME" \
            --url "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME"
          deno task pack --version "$GITHUB_REF_NAME" --out dist/release
          cd dist/release
          sha256sum -- *.tgz >> checksums.txt
      - uses: actions/upload-artifact@v4
        with: { name: release, path: dist/release, if-no-files-found: error }

  smoke:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, file: kapp-linux-amd64 }
          - { runner: ubuntu-24.04-arm, file: kapp-linux-arm64 }
          - { runner: macos-15-intel, file: kapp-darwin-amd64 }
          - { runner: macos-15, file: kapp-darwin-arm64 }
          - { runner: windows-2025, file: kapp-windows-amd64.exe }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: { name: release, path: dist/release }
      - env:
          FILE: dist/release/${{ matrix.file }}
        run: |
          chmod +x "$FILE"
          sh scripts/build/smoke.sh "$GITHUB_REF_NAME" "$FILE"

  # The released binary itself goes through the command-line tests, on the sandbox.
  deploy:
    needs: build
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/download-artifact@v4
        with: { name: release, path: dist/release }
      - run: |
          export KAPP_TEST_COMMAND=$PWD/dist/release/kapp-linux-amd64
          chmod +x "$KAPP_TEST_COMMAND"
          npx -y deno task test tests/cluster/cli_*_test.ts

  publish:
    needs: [test, smoke, deploy]
    runs-on: ubuntu-24.04
    permissions: { contents: write, packages: write }
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: { name: release, path: dist/release }
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - name: Try the container image
        run: |
          docker buildx build --load --tag kapp-smoke .
          docker run --rm --volume "$PWD:/work" kapp-smoke \
            sh -ec "ytt version; sops --version; sh scripts/build/smoke.sh '$GITHUB_REF_NAME' kapp"
      - name: Publish the container image
        run: |
          image=ghcr.io/${GITHUB_REPOSITORY,,}
          tags=(--tag "$image:${GITHUB_REF_NAME#v}")
          [[ $GITHUB_REF_NAME == *-* ]] || tags+=(--tag "$image:latest")
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$GH_TOKEN"
          docker buildx build --push --platform linux/amd64,linux/arm64 "${tags[@]}" \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" .
      - name: Publish the files
        run: |
          flags=(--verify-tag --generate-notes)
          [[ $GITHUB_REF_NAME != *-* ]] || flags+=(--prerelease)
          gh release create "$GITHUB_REF_NAME" "${flags[@]}" dist/release/*
