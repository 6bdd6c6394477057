#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# HOST=1, with a guest for the user's machine. It adds sample tests to the
# checkout, which only a guest can do without leaving them there.

# shellcheck source=selftests/lib/tap.sh
. selftests/lib/tap.sh

if [ -z "${PMULAB_KERNEL-}" ]; then
	skip 'HOST=1' 'not in a guest'
	finish
fi

build=$(realpath --relative-to=. "$PMULAB_BUILD")

# Compiling the module under emulation takes minutes: these headers copy it.
mkdir "$scratch/headers"
# shellcheck disable=SC2016 # make expands it
printf 'modules:\n\tcp %s $(M)\n' "$PMULAB_MODULE" >"$scratch/headers/Makefile"

# Whatever used apt or the cache, where QEMU is, would leave a trace.
mkdir "$scratch/bin"
for tool in apt-get dpkg-query; do
	printf '#!/bin/sh\nmkdir -p %s\nexit 1\n' "$scratch/cache" >"$scratch/bin/$tool"
	chmod +x "$scratch/bin/$tool"
done

# sample NAME SCRIPT
sample()
{
	printf '#!/bin/sh\n%s\n' "$2" | install -D /dev/stdin "selftests/sample/$1.sh"
}

on_host()
{
	PATH=$scratch/bin:$PATH PMULAB_CACHE=$scratch/cache \
		make -s HOST=1 O="$build" KDIR="$scratch/headers" "$@"
}

left_no_trace()
{
	test ! -e "$scratch/cache"
	test ! -e /sys/module/pmulab
}

demo_counts()
{
	on_host demo | tee "$scratch/output"
	grep -q instructions "$scratch/output"
	grep -qi retiring "$scratch/output"
	same '' "$(grep QEMU "$scratch/output")"
	left_no_trace
}

check_skips_what_disturbs()
{
	on_host check ONLY='sample/counts sample/disturbs' | tee "$scratch/output"
	grep -q 'skipped sample/disturbs.*DISTURB=1' "$scratch/output"
	same '1 passed, 0 failed, 1 skipped' "$(tail -n 1 "$scratch/output")"
	test ! -e "$scratch/disturbed"
	left_no_trace
}

# The four failures ride along, as each run of make is slow here.
check_disturbs_when_asked()
{
	insmod "$PMULAB_MODULE"
	refused '^3 passed, 4 failed, 0 skipped$' on_host check ONLY=sample DISTURB=1
	test -e "$scratch/disturbed"
	rmmod pmulab
}

sample counts "[ \"\$($build/selftests/install/programs/consumer)\" = '200000 100000' ] &&
	printf 'ok 1\n1..1\n'"
sample disturbs "touch $scratch/disturbed; printf 'ok 1\n1..1\n'"
sample fails "printf 'not ok 1\n1..1\n'; exit 1"
sample stops-early "printf '1..2\nok 1\n'"
sample crashes 'kill -SEGV $$'
sample says-nothing true
echo 'disturbs sample/disturbs' >>selftests/matrix

check 'the demo loads the module, counts and unloads it' demo_counts
check 'the tests skip what disturbs a machine' check_skips_what_disturbs
check 'DISTURB=1 runs it, failures count, and a loaded module stays' check_disturbs_when_asked
check "without kselftest's headers, it says how to supply them" \
	refused 'make check HOST=1 KSELFTEST=' on_host check ONLY=sample O="$scratch/fresh"
rm -r selftests/sample pmulab.ko
finish
