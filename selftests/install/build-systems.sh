#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What "make install" leaves must serve a user's compiler, pkg-config and CMake.

# shellcheck source=selftests/lib/tap.sh
. selftests/lib/tap.sh

prefix=$scratch/prefix
consumer=selftests/install/programs
export PKG_CONFIG_PATH=$prefix/lib/pkgconfig

# Users' programs are not sanitized, so they need the plain library.
install_into()
{
	make -s install O="$(realpath --relative-to=. "${PMULAB_BUILD%/sanitize}")" KDIR=/none "$@"
}

# Each header stands alone, and the inline read is compiled too. Google
# Benchmark's adapter is for C++ only.
headers_are_clean()
{
	local header flags=(-O2 -Wall -Wextra -Wpedantic -Werror -I"$prefix/include")

	for header in "$prefix"/include/{,*/}*.h; do
		[[ $header != */benchmark.h || $1 == *++ ]] || continue
		echo "#include <${header#"$prefix"/include/}>
		      int main(void) { return 0; }" | "$@" "${flags[@]}" -fsyntax-only -
	done
	"$@" "${flags[@]}" -c -o "$scratch/consumer.o" "$consumer/consumer.c"
}

# shellcheck disable=SC2046 # a word for each flag
pkg_config_links()
{
	cc -o "$scratch/shared" "$consumer/consumer.c" $(pkg-config --cflags --libs pmulab)
	readelf -d "$scratch/shared" | grep 'NEEDED.*libpmulab\.so\.0'
	cc -static -o "$scratch/static" "$consumer/consumer.c" \
		$(pkg-config --static --cflags --libs pmulab)
}

cmake_links_a_moved_tree()
{
	install_into DESTDIR="$scratch/moved" PREFIX=/usr LIBDIR="/usr/lib/$(cc -print-multiarch)"
	cmake -S "$consumer" -B "$scratch/cmake" -DCMAKE_PREFIX_PATH="$scratch/moved/usr"
	cmake --build "$scratch/cmake"
	ldd "$scratch/cmake/consumer" | grep "$scratch/moved/.*libpmulab"
}

cmake_refuses_a_later_version()
{
	cp -r "$consumer" "$scratch/later"
	sed -i 's/pmulab 0\.1/pmulab 0.999/' "$scratch/later/CMakeLists.txt"
	refused 'compatible' cmake -S "$scratch/later" -B "$scratch/later/build" \
		-DCMAKE_PREFIX_PATH="$prefix"
}

symbols_are_versioned()
{
	nm -D --defined-only "$prefix/lib/libpmulab.so" >"$scratch/symbols"
	grep -q ' pmulab_open@@PMULAB_' "$scratch/symbols"
	same '' "$(grep -Ev ' (pmulab_[a-z0-9_]+@@)?PMULAB_[0-9.]+$' "$scratch/symbols")"
}

versions_agree()
{
	local version

	version=$(pkg-config --modversion pmulab)
	grep -Fx "PACKAGE_VERSION=\"$version\"" dkms.conf
	head -n 1 debian/changelog | grep -F "pmulab ($version)"
}

# with TOOL NAME COMMAND...
with()
{
	if command -v "$1" >/dev/null; then
		check "${@:2}"
	else
		skip "$2" "no $1"
	fi
}

check 'make install needs no kernel headers' install_into PREFIX="$prefix"
with gcc 'headers as C99 with gcc' headers_are_clean gcc -x c -std=c99
with clang 'headers as C99 with clang' headers_are_clean clang -x c -std=c99
with g++ 'headers as C++17 with gcc' headers_are_clean g++ -x c++ -std=c++17
with clang++ 'headers as C++17 with clang' headers_are_clean clang++ -x c++ -std=c++17
check 'pkg-config links shared and static programs' pkg_config_links
with cmake 'CMake links a tree that was moved' cmake_links_a_moved_tree
with cmake 'CMake refuses a later version' cmake_refuses_a_later_version
check 'only pmulab_ symbols are exported, all versioned' symbols_are_versioned
check 'the Makefile, DKMS and Debian name one version' versions_agree
finish
