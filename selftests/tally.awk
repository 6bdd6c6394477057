# SPDX-License-Identifier: GPL-2.0
#
# Read the output of run-tests. Print what failed, and write the numbers passed,
# failed and skipped to the file "totals". "status" is how the run ended, and
# "expected" the number of programs that it was given.

function fail(why)
{
	printf "%s--- FAILED on %s: %s\n", pending, where, why
	pending = ""
	failed++
}

/^=== begin / {
	test = $3
	pending = ""
	plan = -1
	results = 0
	failed_before = failed
	next
}

/^=== end / {
	ended++
	if (failed > failed_before && $4 == 1)
		pending = ""
	else if ($4 == 124)
		fail(test " ran out of time")
	else if ($4 != 0 && $4 != 4)
		fail(test " exited with status " $4)
	else if (!results && (plan == 0 || $4 == 4))
		skipped++
	else if (results != plan)
		fail(test " gave " results " results, " (plan < 0 ? "and no plan" : "not " plan))
	pending = ""
	next
}

/^1\.\.[0-9]+/ {
	plan = substr($1, 4) + 0
	next
}

/^ok( |$)/ {
	results++
	if (toupper($0) ~ /# *SKIP/)
		skipped++
	else
		passed++
	pending = ""
	next
}

/^not ok( |$)/ {
	results++
	fail(test ": " $0)
	next
}

NF {
	pending = pending $0 "\n"
}

END {
	if (status != 0 || ended != expected)
		fail("the run ended with status " status " after " ended + 0 " of " expected " programs")
	print passed + 0, failed + 0, skipped + 0 >totals
}
