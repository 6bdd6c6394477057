#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016 # AT&T's syntax

# shellcheck source=selftests/command/common.sh
. selftests/command/common.sh

# costs EVENT ARGUMENT...: each snippet's cost
costs()
{
	pmulab snippet --csv -e "$@" | awk -F, -v event="$1" '{
		for (i = 1; i < NF; i++)
			if ($i == event)
				print $(i + 1)
	}' | xargs
}

exact()
{
	same '0 1 20 1000' "$(costs instructions '' nop '.rept 20; nop; .endr' '.fill 1000,1,0x90')"
	same '1 10' "$(costs branches 'jmp 1f; 1:' 'mov ecx, 10; again: dec ecx; jnz again')"
	same 2 "$(costs instructions --latency --unroll 7 'nop; nop')"
}

syntaxes()
{
	same '7 7' "$(costs instructions 'mov ecx, 3; 1: dec ecx; jnz 1b # 100%ok' \
		'movl $3, %ecx; 1: decl %ecx; jnz 1b')"
	same 1 "$(costs instructions --att cltq)"
	printf '\xef\xbb\xbf# two\r\n\tnop\r\n\tadd rax, rbx' >saved.s
	tr -d '\n' <saved.s >old-mac.s
	same '2 2' "$(costs instructions -f saved.s -f old-mac.s)"
}

registers()
{
	same '1 1 6' "$(costs instructions -i 'mov [r14], r14; mov ebx, 3' 'mov r14, [r14]' \
		'push rax' \
		'xor esp, esp; xor ebp, ebp; xor r15d, r15d; std; xor edx, edx; div rbx')"
}

meaning()
{
	exits 0 pmulab snippet nop
	says 'Cycles are throughput, unless'
	exits 0 pmulab snippet --latency nop
	says 'Cycles are latency'
}

mishaps()
{
	exits 125 pmulab snippet 'mov rax, [rax]'
	says 'faulted: Segmentation'
	exits 125 pmulab snippet nop ud2
	says "'ud2' faulted: Illegal"
	exits 125 pmulab snippet 'div rbx'
	says 'divisor'
	exits 125 pmulab snippet --timeout 300 '1: jmp 1b'
	says 'did not end within 300 ms'
	exits 125 pmulab snippet 'mov eax, 231; xor edi, edi; syscall'
	says 'ended its process'
	perf stat -e instructions -- true
}

mistakes()
{
	printf 'nop\nfrob rax\n' >bad.s
	exits 125 pmulab snippet -f bad.s
	says 'bad.s:2: .*frob'
	exits 125 pmulab snippet -f /dev/null
	says 'no instructions'
	exits 125 pmulab snippet add rax, rbx
	says 'in quotes'
	exits 125 pmulab snippet bad.s
	says 'give it with -f'
	exits 125 pmulab snippet 'mov rax, rbz'
	says 'misspelled'
	exits 125 pmulab snippet '.fill 2000000, 1, 0x90'
	says 'bytes of code'
	AS=absent exits 125 pmulab snippet nop
	says 'install binutils'
}

check 'counts are exact' exact
check 'either syntax, and files as editors save them' syntaxes
check "every register is the snippet's" registers
check 'it says what cycles mean' meaning
check 'faults and endless loops are reported, and leave the PMU free' mishaps
check 'mistakes name their cause' mistakes
finish
