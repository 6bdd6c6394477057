# SPDX-License-Identifier: MIT
# shellcheck shell=bash
#
# Completion for pmulab. Subcommands and options come from --help, and names
# from "pmulab list", so nothing here needs to follow them.

# _pmulab_offer WORD PREFIX: offer each line of the input that WORD begins, in any case.
_pmulab_offer()
{
	local name

	while read -r name; do
		[[ ${name,,} == "${1,,}"* ]] && COMPREPLY+=("$2$name")
	done
}

# _pmulab_names PMULAB KIND WORD: complete the last name of a list.
_pmulab_names()
{
	local last=${3##*[,\{]}

	_pmulab_offer "$last" "${3%"$last"}" < <("$1" list --names --kind "$2" 2>/dev/null)
}

# _pmulab_command_start HELP: print the index of the measured command's first word.
_pmulab_command_start()
{
	local i word

	[[ $1 == *COMMAND...* ]] || return
	for ((i = 2; i <= COMP_CWORD; i++)); do
		word=${COMP_WORDS[i]}
		if [[ $word == -- ]] && ((i < COMP_CWORD)); then
			echo $((i + 1))
			return
		elif [[ $word == [=:@] ]]; then
			# Bash splits words there.
			((i++))
		elif [[ $word != -* ]]; then
			echo $i
			return
		elif [[ ${COMP_WORDS[i + 1]-} != = && $1 =~ \ "$word"(,\ --[a-z-]+)?\ [A-Z] ]]; then
			((i++))
		fi
	done
	return 1
}

_pmulab()
{
	local pmulab=$1 word=$2 previous=$3 subcommand=${COMP_WORDS[1]} help start

	COMPREPLY=()
	if ((COMP_CWORD == 1)) || [[ $subcommand == help ]]; then
		_pmulab_offer "$word" '' < <("$pmulab" --help |
			sed -En '/^Subcommands:/,/^$/s/^  ([a-z]+) .*/\1/p')
		return
	fi
	help=$("$pmulab" "$subcommand" --help 2>/dev/null | sed '/^Examples:/q')
	if start=$(_pmulab_command_start "$help"); then
		if declare -F _command_offset >/dev/null; then
			_command_offset "$start"
		elif ((start == COMP_CWORD)); then
			mapfile -t COMPREPLY < <(compgen -c -- "$word")
		fi
		return
	fi

	[[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
	case $subcommand:$previous in
	*:-e | *:--event | *:--events)
		_pmulab_names "$pmulab" events "$word" ;;
	*:-M | *:--metrics)
		_pmulab_names "$pmulab" metrics "$word"
		_pmulab_names "$pmulab" groups "$word" ;;
	stat:-b | snippet:-b | *:--bundle)
		_pmulab_names "$pmulab" bundles "$word" ;;
	list:--cpu | encode:--cpu | plan:--cpu | import:--cpu)
		_pmulab_names "$pmulab" cpus "$word" ;;
	*)
		if [[ $word == -* ]]; then
			_pmulab_offer "$word" '' < <(
				sed -En 's/^  (-., |    )(--[a-z-]+).*/\2/p' <<<"$help")
		elif [[ $subcommand == encode ]]; then
			_pmulab_names "$pmulab" events "$word"
		fi ;;
	esac
}

complete -o default -F _pmulab pmulab
