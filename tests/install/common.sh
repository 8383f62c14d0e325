# shellcheck shell=bash
# What the tests of installing share. They work in a temporary directory, on Linux.
set -euo pipefail

fail() {
  echo "$0: $*" >&2
  exit 1
}

for tool in cargo cmake git pkg-config cc c++ nm readelf strip; do
  command -v $tool >/dev/null || fail "install $tool"
done
checkout=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
source=$work/source
unset LD_LIBRARY_PATH CMAKE_PREFIX_PATH PKG_CONFIG_PATH
CMAKE_BUILD_PARALLEL_LEVEL=$(nproc)
export CMAKE_BUILD_PARALLEL_LEVEL
version=$(sed -n 's/^version *= *"\(.*\)"/\1/p' "$checkout/Cargo.toml" | head -n 1)
major=${version%%.*}
soname=libzarrplan.so.$major

# Runs a step, and shows its output only if it fails.
step() {
  local started=$SECONDS status
  set +e
  (set -e; cd "$work"; "$@") >"$work/log" 2>&1
  status=$?
  set -e
  if [ $status != 0 ]; then
    cat "$work/log" >&2
    fail "$* failed"
  fi
  printf 'ok %4d s  %s\n' $((SECONDS - started)) "$*"
}

expect() {
  [ "$2" = "$3" ] || fail "$1: got '$2', expected '$3'"
}

expect_stripped_under() {
  local limit=$1 file=$2 size
  strip -o stripped "$file"
  size=$(stat -c %s stripped)
  ((size < limit)) || fail "$file has $size bytes when stripped, and should have under $limit"
}

# The program must plan correctly, and need the shared library by its SONAME or not at all.
expect_program() {
  local program=$1 needed=$2 output
  output=$("$program")
  expect "$program prints" "$output" "$version"
  expect "$program needs" "$(readelf -d "$program" | grep -o '\[.*libzarrplan.*\]')" "$needed"
}

cmake_consumer() {
  local directory=$1
  shift
  cmake -S c -B "$directory" -DCMAKE_C_FLAGS="-Wall -Wextra -Werror -pedantic" "$@"
  cmake --build "$directory"
  expect_program "$directory/shared" "[$soname]"
  expect_program "$directory/static" ""
}

# Makes a repository of the working tree's tracked files, which keep their times.
snapshot() {
  mkdir "$source"
  git -C "$checkout" ls-files -z | tar -C "$checkout" -c --null --ignore-failed-read -T - |
    tar -C "$source" -x
  git -C "$source" init -q -b main
  git -C "$source" add -f .
  git -C "$source" -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false \
    commit -qm Snapshot
  cp -r "$source"/tests/install/{c,rust} "$source/bindings/cpp" .
}

cpp_tests() {
  local prefix=$1
  shift
  cmake -S cpp -B cpp-build -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_CXX_FLAGS="$*"
  cmake --build cpp-build
  ctest --test-dir cpp-build --output-on-failure --no-tests=error
}
