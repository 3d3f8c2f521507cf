#!/bin/sh
# kapp-deno @VERSION@ for @TARGET@. A gzipped tar file of Deno and the program follows this script.
# It is unpacked once. After that, a run from the home directory's cache starts only `wc` and Deno.
# Variables have a prefix, because assigning to one that the user exported would pass the new value on.
# shellcheck disable=SC3067 # Every sh that is in use has `test -O`.

_kapp_build=@BUILD@

# Is $1 this user's own directory, and not a link that somebody else could have left?
owned() {
  [ -d "$1" ] && [ ! -L "$1" ] && [ -O "$1" ]
}

# Does the cache $1 hold all of this build? The size notices what a cleaner of old files took away, and what a power
# cut left short. An empty program would do nothing and exit 0.
ready() {
  owned "$1" && owned "$1/$_kapp_build" && [ -x "$1/$_kapp_build/deno" ] || return 1
  case $(system_tools && cd "$1/$_kapp_build" && LC_ALL=C exec wc -c deno app/* 2>/dev/null) in
    *[!0-9]"@TOTAL_SIZE@ total") ;;
    *) return 1 ;;
  esac
}

system_tools() {
  PATH=/usr/bin:/bin${PATH:+:$PATH}
  export PATH
  unset TAR_OPTIONS GZIP
}

# Unpacks into the cache $1. The build appears there in one rename, so of several first runs one wins and all use it.
unpack() (
  system_tools
  umask 077
  mkdir -p "$1" || exit
  owned "$1" || { echo "$1 is a link, or belongs to another user" && exit 1; }
  chmod 700 "$1" || exit
  # A first run that was killed could not clean up. No live one, of any build, takes this long.
  find "$1" -maxdepth 1 -name 'unpacking.*' -mmin +10 -exec rm -rf {} + 2>/dev/null
  _kapp_work=$(mktemp -d "$1/unpacking.$_kapp_build.XXXXXX") || exit
  trap 'rm -rf "$_kapp_work"' EXIT
  trap 'exit 1' HUP INT PIPE TERM
  _kapp_new=$_kapp_work/$_kapp_build
  mkdir "$_kapp_new" || exit
  tail -c +@PAYLOAD_START@ <"$0" | tar -xzof - -C "$_kapp_new" && chmod -R u+rwx,go-rwx "$_kapp_new" || exit
  if ! "$_kapp_new/deno" --version >/dev/null; then
    echo "This file is for @TARGET@. On Linux it needs glibc, which Alpine lacks, and a cache not mounted noexec."
    echo "The npm package kapp-deno runs without glibc, on Node."
    exit 1
  fi
  # The files reach the disk before the name that says that they are whole.
  sync "$_kapp_new/deno" "$_kapp_new/app/"* 2>/dev/null
  if [ -e "$1/$_kapp_build" ] && ! ready "$1"; then mv "$1/$_kapp_build" "$_kapp_work/damaged"; fi
  mv "$_kapp_new" "$1/"
  ready "$1" || exit
  # Whoever else is unpacking this build is either dead, or will fail and then find it ready.
  rm -rf "$1/unpacking.$_kapp_build."* || :
)

# A relative path would let the working directory supply the program.
case ${XDG_CACHE_HOME:-${HOME:+$HOME/.cache}} in
  /*) _kapp_cache=${XDG_CACHE_HOME:-$HOME/.cache}/kapp-deno ;;
  *) _kapp_cache= ;;
esac

if ! ready "$_kapp_cache"; then
  case ${TMPDIR-} in
    /*) _kapp_spare=$TMPDIR ;;
    *) _kapp_spare=/tmp ;;
  esac
  _kapp_spare=$_kapp_spare/kapp-deno-$(system_tools && id -u)
  _kapp_first=
  if ready "$_kapp_spare"; then
    _kapp_cache=$_kapp_spare
  elif [ -n "$_kapp_cache" ] && { _kapp_first=$(unpack "$_kapp_cache" 2>&1 </dev/null) || ready "$_kapp_cache"; }; then
    :
  elif _kapp_second=$(unpack "$_kapp_spare" 2>&1 </dev/null) || ready "$_kapp_spare"; then
    _kapp_cache=$_kapp_spare
  else
    printf '%s\n' "kapp: Error: Cannot unpack $0 into ${_kapp_cache:+$_kapp_cache or }$_kapp_spare:" \
      ${_kapp_first:+"$_kapp_first"} "$_kapp_second" \
      "If the file is whole and for this system, set XDG_CACHE_HOME to a directory that you can write to." >&2
    exit 1
  fi
fi

_kapp_dir=$_kapp_cache/$_kapp_build
# @EXPORTS@
exec "$_kapp_dir/deno" @DENO_ARGS@ "$_kapp_dir/app/launched.js" "$@"
