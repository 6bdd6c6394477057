# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2034 # the tests use these

# The emulator translates a program again for each new address that it is loaded at.
[ "${FIXED_ADDRESSES-}" ] || FIXED_ADDRESSES=1 exec setarch -R "$0"

# shellcheck source=selftests/lib/tap.sh
. selftests/lib/tap.sh

samples=$PWD/selftests/command/samples
completion=$PWD/tools/completion.bash
tree=$PMULAB_BUILD/selftests/command/programs/tree
nodes=$PMULAB_BUILD/selftests/command/programs/nodes
mix=$PMULAB_BUILD/selftests/command/programs/mix
cost=$PMULAB_BUILD/selftests/command/programs/cost
TREE_INSTRUCTIONS=8000000
ESCAPE=$'\033'
cd "$scratch" || exit

# check_on PROFILE NAME COMMAND...: a check that needs one emulated CPU.
check_on()
{
	if [ "${PMULAB_PROFILE-}" = "$1" ]; then
		check "${@:2}"
	else
		skip "$2" "needs the $1 profile"
	fi
}

# exits STATUS COMMAND...: what it printed is left in the file "output".
exits()
{
	local status=0

	"${@:2}" >output 2>&1 || status=$?
	echo "$(<output)"
	same "$1" $status
}

says()
{
	local line

	while IFS= read -r line; do
		[[ $line =~ $1 ]] && return
	done <"${2:-output}"
	echo "no match for: $1"
	cat "${2:-output}"
	return 1
}

lacks()
{
	! grep -E -- "$1" "${2:-output}"
}

# holds FILTER FILE
holds()
{
	jq -e "$1" "$2" >/dev/null && return
	echo "untrue: $1"
	cat "$2"
	return 1
}

# near EXPECTED ACTUAL PERCENT
near()
{
	awk -v a="$1" -v b="$2" -v p="$3" \
		'BEGIN { exit !(b ~ /^[0-9.]+$/ && (a - b) ^ 2 <= (a * p / 100) ^ 2) }' && return
	echo "expected $1 within $3%, got $2"
	return 1
}

# agree EXPECTED ACTUAL: exactly, where the PMU is exact.
agree()
{
	if [ "${PMULAB_NOISY-}" = 0 ]; then
		[[ $1 =~ ^[0-9]+$ ]] && same "$1" "$2"
	else
		near "$1" "$2" 1
	fi
}

# count EVENT FILE: from the rows of -x,
count()
{
	local number event

	while IFS=, read -r number _ event _; do
		[ "$event" != "$1" ] || echo "$number"
	done <"$2"
}

# await FILE: until something is in it
await()
{
	for _ in {1..500}; do
		[ -s "$1" ] && return
		sleep 0.2
	done
	echo "$1 never came"
	return 1
}

# hold COMMAND...: let it measure a process that lives until "release".
hold()
{
	rm -f held gate
	mkfifo gate
	"$@" -- sh -c 'echo >held; read -r _ <gate' &
	holder=$!
	trap release EXIT
	await held
}

release()
{
	trap - EXIT
	echo >gate
	wait "$holder"
}

as_nobody()
{
	setpriv --reuid 65534 --regid 65534 --clear-groups "$@"
}

in_terminal()
{
	TERM=xterm script -qec "$1" /dev/null
}
