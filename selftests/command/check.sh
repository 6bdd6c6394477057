#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016 # $ is sed's last line

# shellcheck source=selftests/command/common.sh
. selftests/command/common.sh

usual=("$nodes" 1000 0 0 parse lookup)
pmulab check --record -r 3 -b good.json -- "${usual[@]}" 2>/dev/null

# edited SED-SCRIPT STATUS PATTERN: what becomes of a check against an edited baseline.
edited()
{
	sed -E "$1" good.json >edited.json
	exits "$2" pmulab check -r 1 -b edited.json -- "${usual[@]}"
	says "$3"
}

recording()
{
	holds '(.machine | keys == ["cpu", "governor", "microcode", "model", "smt"]) and
		(.events.instructions | .mode == "user" and .encoding != "") and
		(.regions.parse.instructions.median - 100 | fabs < 0.1)' good.json
	pmulab stat -x, -o counts -e instructions -- "${usual[@]}"
	near "$(count instructions counts)" "$(jq .whole.instructions.median good.json)" 0.1
}

verdicts()
{
	exits 0 pmulab check -r 3 -b good.json -- "${usual[@]}"
	exits 1 pmulab check -r 3 -b good.json --json -o result.json --markdown result.md -- \
		"$nodes" 1000 0 1 parse lookup
	holds '.version == 1 and .facts.verdict == "regression"' result.json
	says '^\| parse .*\| regression' result.md
	exits 0 pmulab check -r 1 -b good.json -l instructions=+2% -- "$nodes" 1000 0 1 parse lookup
	exits 1 pmulab check -r 1 -b good.json -l instructions@parse=+0.9 -l instructions=+2% -- \
		"$nodes" 1000 0 1 parse lookup
	same 1 "$(grep -c '+.*regression' output)"
	exits 0 pmulab check -r 1 -b good.json -l +2% -- "$nodes" 1000 0 1 parse lookup
	edited 's/"low": 100\.[0-9]*/"low": 90/' 2 'too noisy'
}

per_item()
{
	exits 0 pmulab check -r 1 -b good.json --regions-only -- "$nodes" 3000 500 0 parse lookup
	exits 0 pmulab check -r 1 -b good.json --regions-only -- \
		sh -c "$nodes 1000 0 0 parse; $nodes 2000 0 0 parse lookup"
}

incomparable()
{
	local fact

	for fact in cpu microcode smt governor; do
		edited "s/(\"$fact\": \")[^\"]*/\\1other/" 125 "$fact was other"
	done
	edited 's/0xc0/0xc1/' 125 'encoding was'
	edited 's/"user"/"kernel"/' 125 'mode was kernel'
	exits 125 pmulab check -r 1 -b good.json -- "$nodes" 1000 0 0 parse
	says 'lookup .*missing'
	exits 125 pmulab check -b good.json -- false
	exits 125 pmulab check -b good.json -- ./absent
	exits 125 pmulab check -b absent.json -- true
	says '--record'
}

limits()
{
	local limit

	for limit in instructions instructions=+0,5% instructions=-1% instructions=nan \
		instructions=+1e9 cycles=+1% instructions@absent=+1%; do
		exits 125 pmulab check -b good.json -l "$limit" -- touch ran
		says limit
	done
	[ ! -e ran ]
	edited 's/"limits": \[/&"instructions=+20%"/; s/: 100\.[0-9]*/: 90/' 0 '11\.1.*20%'
}

as_saved()
{
	{ printf '\xef\xbb\xbf'; jq -S --tab . good.json | sed 's/$/\r/'; } >saved.json
	exits 0 pmulab check -r 1 -b saved.json -- "${usual[@]}"
}

# The sample was recorded on the Ice Lake profile.
version_1()
{
	exits 0 pmulab check -r 1 -b "$samples/baseline-1.json" --regions-only -l branches=+2% -- \
		"${usual[@]}"
	says '^parse +item +branches +user +1\.00 .*\+0\.1 +pass'
	exits 1 pmulab check -r 1 -b "$samples/baseline-1.json" -- "$nodes" 1000 0 1 parse lookup
	says '^\(whole command\) +run +instructions +user +2,'
}

damaged()
{
	head -c 300 good.json >cut.json
	exits 125 pmulab check -b cut.json -- true
	says 'cut.json:[0-9]+: damaged'
	iconv -t UTF-16 good.json >wide.json
	exits 125 pmulab check -b wide.json -- true
	says UTF-8
	edited 's/"version": 1/"version": 2/' 125 'version 2'
	edited '1s/^/[/; $s/$/]/' 125 'not a baseline'
	edited 's/"limits"/"limit"/' 125 'damaged.*limit'
	edited '/"smt"/d' 125 'damaged.*smt'
	edited '/"whole"/,$c "whole": {}, "regions": {}}' 125 "damaged: 'whole'"
	edited 's/"median": (100\.[0-9]*)/"median": "\1"/' 125 'damaged.*parse'
}

replacing()
{
	cp good.json kept.json
	chmod 640 kept.json
	ln -s kept.json link.json
	exits 125 pmulab check --record -b link.json -- false
	exits 125 pmulab check -b link.json -o kept.json -- true
	refused unchanged sh -c "trap '' XFSZ; ulimit -f 0; pmulab check --record -b link.json true"
	cmp good.json kept.json
	pmulab check --record -r 1 -b link.json -- true
	holds '.command == ["true"]' kept.json
	same 'kept.json 640' "$(stat -c '%n %a' kept*)"
}

odd_names()
{
	local names=('a,"b"' '<img>|x' '=1+1' "${ESCAPE}[31mred" $'\xff')

	pmulab check --record -r 1 -b odd.json -- "$nodes" 1000 0 0 "${names[@]}"
	exits 0 pmulab check -r 1 -b odd.json --markdown odd.md -l 'instructions@=1+1=+7' -- \
		"$nodes" 1000 0 0 "${names[@]}"
	says '=1\+1 .*\+7 '
	lacks "$ESCAPE"
	lacks "<img|>\\|x|$ESCAPE" odd.md
	holds '.regions | length == 5 and has("a,\"b\"") and has("<img>|x")' odd.json
}

check 'a baseline has the conditions and right counts' recording
check 'pass, regression and too noisy, by each kind of limit' verdicts
check 'regions are judged per item, without empty polls, over all processes' per_item
check 'what cannot be compared or measured never passes' incomparable
check 'limits are checked before anything runs' limits
check 'baselines work as editors save them' as_saved
check_on icelake 'a baseline of version 1 is still read' version_1
check 'a damaged baseline is refused with the cause' damaged
check 'a baseline is replaced whole or not at all' replacing
check 'odd region names stay text' odd_names
finish
