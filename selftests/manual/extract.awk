# SPDX-License-Identifier: GPL-2.0
#
# Write each C and C++ example of the manual to a file in the directory "to".

function begin(suffix, page) {
	page = FILENAME
	sub(/.*\//, "", page)
	file = to "/" page "-" FNR suffix
}

/^(```|\.EE)$/ { file = "" }
file && FILENAME ~ /\.3$/ { gsub(/\\-/, "-"); gsub(/\\e/, "\\") }
file { print >file }
/^(```c|\.EX)$/ { begin(".c") }
/^```c\+\+$/ { begin(".cc") }
