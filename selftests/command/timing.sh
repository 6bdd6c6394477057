#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What depends on time, in a guest where each instruction takes a nanosecond.

# shellcheck source=selftests/command/common.sh
. selftests/command/common.sh

# A fifth of the 10.5 million that a lean build of perf 7.3 takes
MOST_INSTRUCTIONS=2100000

# The programs run from memory, since opening one of the host's files costs as much as they do.
measure_cost()
{
	local root=/dev/shm/root

	mkdir -p $root/dev
	# shellcheck disable=SC2046 # a word for each library
	cp --parents /etc/ld.so.cache /usr/bin/true $(ldd /usr/bin/true | grep -o '/[^ ]*') $root
	cp "$PMULAB_BUILD/pmulab" $root
	cp -a /dev/pmulab $root/dev
	alone=$("$cost" $root /usr/bin/true)
	measured=$("$cost" $root /pmulab stat -e instructions -- true 2>output)
	echo "# true takes $alone instructions, and $measured under stat"
}

cheap()
{
	says '[0-9] instructions'
	((alone && alone < measured && measured <= MOST_INSTRUCTIONS))
}

delay()
{
	pmulab stat -D 1500 -x, -o ours -e instructions -- sh -c './tree; ./sleep 2; exec ./tree'
	near "$TREE_INSTRUCTIONS" "$(count instructions ours)" 1
	exits 125 pmulab stat -D 60000 -e instructions -- true
	says 'nothing was counted'
}

time_out()
{
	pmulab stat --timeout 1500 -x, -o ours -e instructions -- sh -c './tree; exec ./sleep 600'
	near "$TREE_INSTRUCTIONS" "$(count instructions ours)" 10
	pmulab stat -a -I 600 --timeout 1500 --json -o parts -e cycles
	holds '[., inputs] | map(.time / 0.3 | floor) == [2, 4, 5] and
		all(.version == 1 and .events[0].value > 0)' parts
}

# While a guest waits for one of the host's files, time passes at the host's pace.
cp "$tree" /usr/bin/sleep "$PMULAB_BUILD/pmulab" .
PATH=$PWD:$PATH
# Jansson seeds itself, and the first to want a random number spins for a second.
head -c 1 /dev/random >/dev/null
measure_cost
check 'stat costs at most a fifth of what perf does' cheap
# The CPUs take turns on the host, so a wait for the other one would take seconds.
echo 0 >/sys/devices/system/cpu/cpu1/online
check 'a delay leaves out what came before it' delay
check 'a timeout ends the command and the intervals' time_out
echo 1 >/sys/devices/system/cpu/cpu1/online
finish
