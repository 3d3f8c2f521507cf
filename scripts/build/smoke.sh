#!/bin/sh
# Usage: sh scripts/build/smoke.sh VERSION PROGRAM, from the checkout. Tries a built kapp without a cluster.
set -eu
version=${1#v}
kapp=$2

# Usage: expect CODE TEXT ARGUMENT...
expect() {
  code=$1 text=$2
  shift 2
  actual=0
  output=$("$kapp" "$@" 2>&1) || actual=$?
  case $actual:$output in
    "$code":*"$text"*) echo "ok: kapp $*" ;;
    *)
      printf 'kapp %s should exit %s and print "%s". It exited %s:\n%s\n' "$*" "$code" "$text" "$actual" "$output" >&2
      exit 1
      ;;
  esac
}

expect 0 "kapp-deno $version" version
expect 0 "--diff-changes" deploy --help
expect 0 Deployment tools inspect -f - <examples/guestbook/v1/web.yml
expect 0 Deployment tools diff -f examples/guestbook/v2 --file2 examples/guestbook/v1
expect 1 absent.yml tools inspect -f absent.yml
