#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# The programs in examples/ run, and print what they promise.

# shellcheck source=selftests/lib/tap.sh
. selftests/lib/tap.sh

# prints EXAMPLE PATTERN...
prints()
{
	"$PMULAB_BUILD/examples/$1" >"$scratch/output" 2>&1 || echo FAILED >>"$scratch/output"
	cat "$scratch/output"
	same 0 "$(grep -c FAILED "$scratch/output")"
	shift
	for pattern; do
		grep -Eq -- "$pattern" "$scratch/output"
	done
}

packets_with_topdown()
{
	export PMULAB_BUNDLE=topdown
	prints packets ' retiring %|no top-down events'
}

check demo prints demo '^ +[1-9][0-9]{6,} +instructions$' '[0-9] % +retiring|no top-down events'
check packets prints packets 'Clocks/item +Inst/item +IPC' '^device-input +all +empty +999 ' \
	'^ip4-lookup +1 worker +inclusive ' '^ip4-rewrite +all +inclusive +3,001 +105,383 '
check 'packets with top-down' packets_with_topdown
check snippets prints snippets '^add in parallel +[0-9]+\.00 +0\.00 '
finish
