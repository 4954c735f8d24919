# Set-up shared by ./run, ./test and bench/run. Source it from the repository's root. Bash 3.2.
# shellcheck shell=bash

missing_packages=""

say() { printf '%s\n' "$*" >&2; }

# need PACKAGE PROBE...: notes the Debian package as missing if the probe fails.
need() {
  local package=$1
  shift
  "$@" >/dev/null 2>&1 || missing_packages="$missing_packages $package"
}

has_header() { printf '#include <%s>\n' "$1" | "${CXX:-c++}" -std=c++20 -E -x c++ -; }

has_python_headers() {
  python3 -c 'import os, sysconfig as s; assert os.path.exists(s.get_path("include") + "/Python.h")'
}

can_install() { [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; }

install_missing() {
  [ -n "$missing_packages" ] || return 0
  if ! can_install; then
    say "Some tools are missing. On Debian or Ubuntu, run this; elsewhere, install the equivalents:"
    say "  sudo apt-get install$missing_packages"
    exit 1
  fi
  say "Installing$missing_packages"
  apt-get update -qq >&2
  # shellcheck disable=SC2086
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing_packages >/dev/null
  missing_packages=""
}

prepare_python() {
  need g++ command -v "${CXX:-c++}"
  need python3-venv python3 -c 'import ensurepip, venv'
  need python3-dev has_python_headers
  install_missing
  [ -x .venv/bin/pip ] || python3 -m venv .venv
}

# Of a build's output, shows each tenth of Ninja's steps; and all of it if the build fails.
with_progress() {
  local log status=0
  log=$(mktemp)
  "$@" 2>&1 | tee "$log" | {
    shown=0
    while IFS= read -r line; do
      [[ $line =~ ^\ *\[([0-9]+)/([0-9]+)\] ]] || continue
      tenths=$((10 * BASH_REMATCH[1] / BASH_REMATCH[2]))
      [ "${BASH_REMATCH[2]}" -lt 10 ] || [ "$tenths" = "$shown" ] || say "  built ${BASH_REMATCH[1]} of ${BASH_REMATCH[2]}"
      shown=$tenths
    done
  } || status=$?
  [ "$status" = 0 ] || cat "$log" >&2
  rm "$log"
  return "$status"
}

# install_requirements FILE: skipped while the file is unchanged.
install_requirements() {
  local stamp
  stamp=.venv/$(printf %s "$1" | tr / -).installed
  cmp -s "$1" "$stamp" && return 0
  .venv/bin/pip install --quiet --disable-pip-version-check -r "$1" >&2
  cp "$1" "$stamp"
}

# scanpy, UMAP and PyTorch take gigabytes, and hold other packages to older versions. So they have an
# environment of their own, which sees the packages of .venv behind its own.
install_ecosystem() {
  local folder=build/ecosystem file=scripts/requirements-ecosystem.txt
  local site='import sysconfig; print(sysconfig.get_path("platlib"))'
  cmp -s "$file" "$folder/installed" && return 0
  say "Installing scanpy, UMAP and PyTorch. That takes several gigabytes, and a few minutes."
  .venv/bin/python -m venv "$folder"
  .venv/bin/python -c "$site" >"$("$folder/bin/python" -c "$site")/main.pth"
  "$folder/bin/pip" install --quiet --disable-pip-version-check --ignore-installed -r "$file" >&2
  cp "$file" "$folder/installed"
}

# Builds and installs the package if its sources have changed. The build tools live in .venv, since
# their paths must stay the same for the kept build folder to be reused.
install_eigenscape() {
  local sources
  # The switch keeps its last setting.
  export EIGENSCAPE_CUDA=${EIGENSCAPE_CUDA:-$(cat .venv/cuda.installed 2>/dev/null || echo OFF)}
  sources=$EIGENSCAPE_CUDA$(find CMakeLists.txt pyproject.toml cmake include python src -type f ! -name '*.pyc' \
    -exec cksum {} + | LC_ALL=C sort | cksum)
  [ -z "${CUDAARCHS:-}" ] || printf '%s\n' "$CUDAARCHS" >.venv/architectures.installed
  sources=$sources$(cat .venv/architectures.installed 2>/dev/null || true)
  [ "$sources" = "$(cat .venv/sources.installed 2>/dev/null)" ] && return 0
  say "Building eigenscape. The first time takes a few minutes."
  install_requirements scripts/requirements-build.txt
  PATH="$PWD/.venv/bin:$PATH" with_progress .venv/bin/pip install --verbose \
    --disable-pip-version-check --no-build-isolation --config-settings=build-dir=build/python .
  printf '%s\n' "$sources" >.venv/sources.installed
  printf '%s\n' "$EIGENSCAPE_CUDA" >.venv/cuda.installed
}
