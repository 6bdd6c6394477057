#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Where nothing can be counted, every subcommand says why and gives no number.
# On a PMU that works, it leaves the guest unable to load the module.

# shellcheck source=selftests/command/common.sh
. selftests/command/common.sh

# no_numbers CAUSE ARGUMENT...
no_numbers()
{
	exits 125 pmulab "${@:2}"
	says "$1"
	[[ $(<output) != *$'\n'* ]]
}

measuring()
{
	no_numbers "$1" stat -- true
	no_numbers "$1" topdown -- true
	no_numbers "$1" snippet nop
	no_numbers "$1" check --record -- true
}

gate()
{
	exits 1 pmulab doctor --json
	jq --slurpfile here output \
		'.machine = ($here[0].machine | {cpu, model, microcode, smt, governor})' \
		"$samples/baseline-1.json" >pmulab-baseline.json
	no_numbers "$1" check -- "$nodes" 1000 0 0 parse lookup
}

diagnosis()
{
	exits 1 pmulab doctor
	says "^fail .*$1"
	says '^Counting does not work'
}

expect()
{
	check "$1: doctor finds it" diagnosis "$1"
	check "$1: nothing gives a number" measuring "$1"
	check "$1: a gate does not pass" gate "$1"
}

case $PMULAB_PROFILE in
dead)
	expect 'does not count' ;;
none)
	expect 'no PMU' ;;
*)
	rmmod pmulab
	expect 'not loaded'
	echo 1 >/sys/module/module/parameters/sig_enforce
	check 'an unsigned module is refused' refused 'rejected' insmod "$PMULAB_MODULE"
	expect signed ;;
esac
finish
