#!/bin/sh
# Installs the kapp binary of a release, after checking it against the release's checksums.
set -eu

# `deno task release --url` fills this in.
release_url=''

usage() {
  cat <<USAGE
Usage: sh install.sh [--dir DIRECTORY] [--from URL]

  --dir   Where to put kapp. The default is /usr/local/bin if you may write there, otherwise ~/.local/bin.
  --from  The folder that holds the release's binaries and checksums.txt.${release_url:+ The default is $release_url.}
USAGE
}

fail() {
  printf 'install.sh: Error: %s\n' "$*" >&2
  exit 1
}

has() {
  command -v "$1" >/dev/null 2>&1
}

binary_name() {
  case $(uname -s) in
    Linux) os=linux ;;
    Darwin) os=darwin ;;
    MINGW* | MSYS* | CYGWIN*) fail "On Windows, download kapp-windows-amd64.exe from $release_url" ;;
    *) fail "There is no binary for $(uname -s)" ;;
  esac
  case $(uname -m) in
    x86_64 | amd64) arch=amd64 ;;
    aarch64 | arm64) arch=arm64 ;;
    *) fail "There is no binary for $(uname -m) processors" ;;
  esac
  echo "kapp-$os-$arch"
}

refuse_musl() {
  case $(ldd --version 2>&1 || true) in
    *musl*)
      fail "This system uses musl, as Alpine does, and kapp needs glibc. Run the job in the release's container image,
which also has ytt and sops, or in another image with glibc, such as debian:stable-slim.
Or install the npm package kapp-deno, which runs here on Node 22.15 or later."
      ;;
  esac
}

download() {
  if has curl; then
    curl --fail --silent --show-error --location --proto-redir =https --retry 3 --output "$2" --url "$1"
  elif has wget; then
    wget --quiet --output-document "$2" -- "$1"
  else
    fail "Downloading needs curl or wget"
  fi || fail "Cannot download $1"
}

checksum() {
  if has sha256sum; then
    sha256sum
  elif has shasum; then
    shasum -a 256
  else
    fail "Checking the download needs sha256sum or shasum"
  fi
}

main() {
  dir=''
  while [ $# -gt 0 ]; do
    case $1 in
      --dir | --from)
        [ -n "${2-}" ] || fail "$1 needs a value"
        if [ "$1" = --dir ]; then dir=$2; else release_url=${2%/}; fi
        shift 2
        ;;
      -h | --help) usage && exit ;;
      *) fail "Unknown argument '$1'. See --help." ;;
    esac
  done
  [ -n "$release_url" ] || fail "This copy of the script belongs to no release. Name one with --from URL."
  if [ -z "$dir" ]; then
    if [ -w /usr/local/bin ]; then dir=/usr/local/bin; else dir=${HOME:?is not set, so pass --dir}/.local/bin; fi
  fi
  case $dir in /*) ;; *) dir=$PWD/$dir ;; esac
  name=$(binary_name)
  refuse_musl

  # Working beside the destination makes the last step a rename, so a failure leaves an earlier kapp as it was.
  [ ! -d "$dir/kapp" ] || fail "$dir/kapp is a directory"
  { mkdir -p "$dir" && work=$(mktemp -d "$dir/.kapp-install.XXXXXX"); } || fail "Cannot write to $dir. Pass --dir."
  trap 'rm -rf "$work"' EXIT
  trap 'exit 1' HUP INT TERM

  download "$release_url/checksums.txt" "$work/checksums.txt"
  expected=$(sed -n "s/^\([0-9a-f]\{64\}\)  $name\$/\1/p" "$work/checksums.txt")
  [ -n "$expected" ] || fail "$release_url/checksums.txt does not list $name"
  download "$release_url/$name" "$work/kapp"
  actual=$(checksum <"$work/kapp")
  actual=${actual%% *}
  [ "$actual" = "$expected" ] || fail "$name has the checksum $actual, but the release lists $expected. Nothing was installed."

  chmod 755 "$work/kapp"
  "$work/kapp" version </dev/null || fail "$name does not run on this system. Nothing was installed."
  mv -f "$work/kapp" "$dir/kapp"
  echo "Installed $dir/kapp"
  case :$PATH: in *:"$dir":*) ;; *) echo "Add $dir to your PATH." ;; esac
}

# Nothing runs until the whole script has arrived, which matters when it is piped from curl.
main "$@"
