// SPDX-License-Identifier: MIT
#include <math.h>
#include <pmulab/value.h>

const char *pmulab_status_name(enum pmulab_status status)
{
	static const char *const names[] = {
		[PMULAB_OK] = "ok",
		[PMULAB_SHARED_CORE] = "shared core",
		[PMULAB_ACROSS_PASSES] = "across passes",
		[PMULAB_OUT_OF_RANGE] = "out of range",
		[PMULAB_BELOW_RESOLUTION] = "below resolution",
		[PMULAB_UNDEFINED] = "undefined",
		[PMULAB_NOT_COUNTED] = "not counted",
		[PMULAB_NOT_SUPPORTED] = "not supported",
	};

	return (unsigned int)status <= PMULAB_NOT_SUPPORTED ? names[status] : "unknown";
}

struct pmulab_value pmulab_count_value(const char *name, uint64_t count, uint32_t gaps)
{
	struct pmulab_value value = { .name = name, .unit = "", .reason = "" };

	if (gaps) {
		value.status = PMULAB_NOT_COUNTED;
		value.reason = pmulab_gap_text(gaps);
		value.number = NAN;
	} else {
		value.number = (double)count;
		value.count = count;
		value.is_count = 1;
	}
	return value;
}
