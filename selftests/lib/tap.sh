# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# TAP for tests in shell. $scratch is a directory that goes when the test ends.

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
tap_count=0
tap_status=0
echo 'TAP version 13'

# check NAME COMMAND...: passes if the command does. It runs in a subshell that
# stops at the first failing step, and its output shows only then.
check()
{
	tap_name=$1
	shift
	tap_count=$((tap_count + 1))
	(set -e; "$@") >"$scratch/tap.output" 2>&1
	# shellcheck disable=SC2181 # "if" would turn set -e off
	if [ $? = 0 ]; then
		echo "ok $tap_count $tap_name"
	else
		awk '{ print "# " $0 }' "$scratch/tap.output"
		echo "not ok $tap_count $tap_name"
		tap_status=1
	fi
}

# skip NAME REASON
skip()
{
	tap_count=$((tap_count + 1))
	echo "ok $tap_count $1 # SKIP $2"
}

# same EXPECTED ACTUAL
same()
{
	[ "$1" = "$2" ] && return
	printf 'expected: %s\n     got: %s\n' "$1" "$2"
	return 1
}

# refused PATTERN COMMAND...: the command fails, and its message matches.
refused()
{
	tap_pattern=$1
	shift
	if tap_message=$("$@" 2>&1); then
		echo "succeeded: $*"
		return 1
	fi
	echo "$tap_message"
	echo "$tap_message" | grep -Eq -- "$tap_pattern"
}

finish()
{
	echo "1..$tap_count"
	exit $tap_status
}
