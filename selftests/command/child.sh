#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The measured command behaves as it would alone, and a busy PMU is waited for.
# shellcheck disable=SC2016 # the inner shells expand them

# shellcheck source=selftests/command/common.sh
. selftests/command/common.sh

streams()
{
	same out "$(echo out | pmulab stat -o counts -- sh -c 'cat; echo err >&2' 2>errors)"
	same err "$(<errors)"
	same "$(ls /proc/self/fd)" "$(pmulab stat -o counts -- ls /proc/self/fd)"
	same "$(grep '^Sig[BI]' /proc/self/status)" \
		"$(pmulab stat -o counts -- grep '^Sig[BI]' /proc/self/status)"
}

statuses()
{
	exits 7 pmulab stat -- sh -c 'exit 7'
	says '[0-9] instructions'
	exits 137 pmulab stat -- sh -c 'kill -KILL $$'
	says Killed
	exits 127 pmulab stat -- ./absent
	lacks instructions
	echo 'exit 3' >script
	exits 126 pmulab stat -- ./script
	chmod +x script
	exits 3 pmulab stat -- ./script
	exits 125 pmulab stat -o /dev/full -- true
}

termination()
{
	local status=0

	pmulab stat -o counts -- \
		sh -c 'trap "exit 9" TERM; echo >started; while sleep 0.2; do :; done' &
	await started
	kill $!
	wait $! || status=$?
	same 9 "$status"
	says '[0-9] instructions' counts
}

control_c()
{
	local status=0

	{ await asleep && printf '\003'; } |
		in_terminal 'exec pmulab stat -r 9 sh -c "echo >asleep; exec sleep 600"' >output ||
		status=$?
	same 130 "$status"
	says '[0-9].* instructions'
	says 'ended the runs after 1'
}

left_running()
{
	mkfifo later
	exits 0 pmulab stat -- sh -c 'read -r _ <later &'
	echo >later
	says 'left 1 task running'
}

running_tasks()
{
	exits 125 pmulab stat -p $$
	says "cannot attach.* $$.*-C"
	exits 125 pmulab stat -t $$
	says 'cannot attach.*-C'
}

busy()
{
	hold perf stat -o perfs -e instructions
	exits 125 pmulab stat -- true
	says 'perf.*--wait'
	pmulab stat --wait -o counts -- true 2>waiting &
	await waiting
	release
	wait $!
	says '[0-9] instructions' counts
	says '[0-9] +instructions' perfs
}

crowded()
{
	local events=r01c4,r02c4,r08c4,r10c4,r20c4,r40c4

	hold pmulab stat -o holder -a -e "$events"
	exits 125 pmulab stat -e "$events" -- true
	says "pid $holder"
	says --wait
}

check 'streams, descriptors and signal settings pass through' streams
check 'so does the exit status' statuses
check 'a signal reaches the command, and counts follow' termination
check 'Ctrl-C still prints what was counted' control_c
check 'tasks that outlive the command are mentioned' left_running
check '-p and -t say why not' running_tasks
check '--wait waits for perf, which is unharmed' busy
check_on icelake 'counters that another has are busy, not too few' crowded
finish
