#!/bin/bash
# SPDX-License-Identifier: GPL-2.0

manual=$PWD/docs/man/pmulab.1
# shellcheck source=selftests/command/common.sh
. selftests/command/common.sh
# shellcheck source=tools/completion.bash
. "$completion"

# completions WORD...: what Tab offers for the last word.
completions()
{
	COMP_WORDS=(pmulab "$@")
	COMP_CWORD=$#
	_pmulab pmulab "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}" || true
	echo "${COMPREPLY[*]}"
}

help()
{
	local subcommand option
	local text

	text=$(sed 's/\\-/-/g' "$manual")
	for subcommand in $(completions ''); do
		exits 0 pmulab "$subcommand" --help
		says "^  (sudo )?pmulab $subcommand"
		while read -r option; do
			[[ $option =~ ^(-.,\ )?(--[a-z-]+) ]] || continue
			[[ $text == *"${BASH_REMATCH[2]}"* ]] || same "$option" 'no manual entry'
		done <output
	done
}

typos()
{
	exits 125 pmulab stats
	says "did you mean 'stat'"
	exits 125 pmulab stat --pases -- true
	says 'did you mean --passes'
	exits 125 pmulab stat -e instrutions -- true
	says 'instructions'
	exits 125 pmulab stat -M TopdwnL1 -- true
	says 'try TopdownL1'
	exits 125 pmulab stat -r 3x -- true
	says 'whole number'
	exits 125 pmulab stat -C 0-4000 -- true
	says 'not online'
	exits 125 pmulab stat -A -- true
	says 'needs -a or -C'
}

terminal()
{
	in_terminal 'pmulab stat -- sleep 1.2' >output
	says "$ESCAPE\\[1m +[0-9]+,[0-9]{3}"
	says 'counting, [0-9]+ s'
	NO_COLOR=1 in_terminal 'pmulab doctor' >output
	lacks "$ESCAPE"
	TERM=xterm exits 0 pmulab stat -- sleep 1.2
	lacks "$ESCAPE|counting"
}

odd_names()
{
	local event="cpu/event=0xc0,name=<b>'$ESCAPE/"

	pmulab stat -x, -o rows -e "$event" -- true
	says "^[0-9]+,,\"cpu/event=0xc0,name=<b>'.x1b/\"," rows
	pmulab stat --json -o rows -e "$event" -- true $'\xff'
	same "$event" "$(jq -r '.events[0].name' rows)"
	exits 0 pmulab stat -e "$event" -- true "${ESCAPE}[2J"
	lacks "$ESCAPE"
	exits 0 pmulab snippet -e "$event" "nop # $ESCAPE"
	lacks "$ESCAPE"
	pmulab check --record -r 1 -e "$event" -l "$event=+9%" -- "$nodes" 100 0 0 parse
	exits 0 pmulab check -r 1 --markdown rows -- "$nodes" 100 0 0 parse
	lacks "$ESCAPE|<b>" rows
	exits 125 pmulab stat -e "${ESCAPE}[2J" -- true
	lacks "$ESCAPE"

	printf '\xef\xbb\xbfversion 1\r\nmetric twice @SUM = 2 * instructions\r\n' >saved.bundle
	pmulab stat -x, -o rows -b saved.bundle -- true
	says "^[0-9]+,'@SUM,twice," rows
	echo 'metric half = instructions /' >>saved.bundle
	exits 125 pmulab stat -b saved.bundle -- true
	says saved.bundle:3
}

completing()
{
	same topdown "$(completions to)"
	same --passes "$(completions stat -r 3 --pa)"
	same cycles,branch-misses "$(completions stat -e cycles,branch-mis)"
	same branch-misses "$(completions stat --event = branch-mis)"
	same branch-mispred "$(completions stat -b branch-mis)"
	same '' "$(completions stat -a true --pa)"
	completions stat -e cycles -- pmula | grep -w pmulab
}

check 'every subcommand has examples, and the manual has every option' help
check 'typos get suggestions, and bad values a reason' typos
check 'colour and progress are for terminals only' terminal
check 'odd names stay text' odd_names
check 'bash completes subcommands, options, events and bundles' completing
finish
