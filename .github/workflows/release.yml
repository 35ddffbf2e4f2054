name: Release

on:
  push:
    branches: [main]

concurrency: release

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  # While changesets wait, this keeps a pull request open that raises the version. Merging it leads to a release.
  version:
    needs: test
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      pull-requests: write
    outputs:
      release: ${{ steps.changesets.outputs.hasChangesets == 'false' && steps.tag.outputs.exists == 'false' }}
      tag: ${{ steps.tag.outputs.name }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: sh tools/prepare.sh
      - id: tag
        run: |
          name="v$(node -p 'require("./apps/cli/package.json").version')"
          if git rev-parse --quiet --verify "refs/tags/$name"; then exists=true; else exists=false; fi
          printf 'name=%s\nexists=%s\n' "$name" "$exists" >> "$GITHUB_OUTPUT"
      - id: changesets
        uses: changesets/action@v1
        with:
          version: npm run raise-version
        env:
          GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}

  # On the oldest runners, whose glibc is then the oldest that the binaries load on.
  binaries:
    needs: version
    if: needs.version.outputs.release == 'true'
    strategy:
      matrix:
        include:
          - { os: ubuntu-22.04, device: cpu }
          - { os: ubuntu-22.04-arm, device: cpu }
          - { os: macos-14, device: cpu }
          - { os: ubuntu-22.04, device: cuda, container: "nvidia/cuda:12.6.3-devel-ubuntu22.04" }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    steps:
      - if: matrix.container
        run: apt-get update && apt-get install -y cmake git
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm run prebuild-kernels -- ${{ matrix.device }}
      - uses: actions/upload-artifact@v4
        with:
          name: kernels-${{ matrix.os }}-${{ matrix.device }}
          path: release/*.tgz

  publish:
    needs: [version, binaries]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      id-token: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - uses: actions/download-artifact@v4
        with:
          path: release
          merge-multiple: true
      - run: |
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
          npm run tarballs -- --publish
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
      - run: git tag "$TAG" && git push origin "$TAG"
        env:
          TAG: ${{ needs.version.outputs.tag }}
