#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Programs that are measured through the environment alone.

# shellcheck source=selftests/lib/tap.sh
. selftests/lib/tap.sh

marked=$PMULAB_BUILD/selftests/regions/programs/marked

# value COLUMN FILE...: of the region "work", in all threads
value()
{
	column=$1
	shift
	sed -n "s/.*,work,all,inclusive,user,$column,\([0-9]*\),.*/\1/p" "$@" | sort -n | xargs
}

is_silent_when_off()
{
	same '' "$("$marked" 5 2>&1)"
	same '' "$(PMULAB_EVENTS=instructions "$marked" 0 2>&1)"
}

prints_a_table()
{
	PMULAB_EVENTS=instructions "$marked" 1000 2>&1 |
		grep -E '^work +all +inclusive +1,000 +1,000 .* 10\.[0-9]{2} '
}

replaces_an_older_run()
{
	cd "$scratch"
	export PMULAB_EVENTS=instructions PMULAB_OUTPUT=run.csv
	"$marked" 5
	"$marked" 6
	same '6' "$(value calls run*.csv)"
	same '10' "$(value 'instructions median' run.csv)"
}

keeps_each_process()
{
	export PMULAB_EVENTS=instructions PMULAB_OUTPUT="$scratch/family.csv"
	"$marked" 8 fork
	same '8' "$(value calls "$scratch/family.csv")"
	same '3 8' "$(value calls "$scratch"/family*.csv)"
}

runs_on_after_a_mistake()
{
	PMULAB_BUNDLE=cache-hierachy "$marked" 5 2>"$scratch/errors"
	same 1 "$(grep -c 'not being measured.*cache-hierachy' "$scratch/errors")"
}

shows_what_it_cannot_save()
{
	PMULAB_EVENTS=instructions PMULAB_OUTPUT=/dev/full "$marked" 5 2>"$scratch/errors"
	grep 'No space' "$scratch/errors"
	grep '^work ' "$scratch/errors"
}

names_the_clash()
{
	PMULAB_EVENTS=branches pmulab stat -e r1c4,r2c4,r3c4,r4c4,r5c4,r6c4,r7c4,r8c4 -- \
		"$marked" 5 2>"$scratch/errors"
	cat "$scratch/errors"
	grep 'not being counted.*pmulab' "$scratch/errors"
	grep -E '^work +all +inclusive +5 .* - \(1\)' "$scratch/errors"
}

check 'is silent when off' is_silent_when_off
check 'prints a table' prints_a_table
check 'replaces an older run' replaces_an_older_run
check 'keeps each process' keeps_each_process
check 'runs on after a mistake' runs_on_after_a_mistake
check 'shows what it cannot save' shows_what_it_cannot_save
if [ "${PMULAB_PROFILE-}" = icelake ]; then
	check 'names the clash' names_the_clash
fi
finish
