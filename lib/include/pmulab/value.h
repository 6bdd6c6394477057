/* SPDX-License-Identifier: MIT */
/* A result that says how far it can be trusted. */
#ifndef PMULAB_VALUE_H
#define PMULAB_VALUE_H

#include <pmulab/core.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/**
 * enum pmulab_status - what a value is worth, from best to worst
 * @PMULAB_OK: it is right
 * @PMULAB_SHARED_CORE: it holds only if the SMT sibling was idle
 * @PMULAB_ACROSS_PASSES: its inputs come from different passes
 * @PMULAB_OUT_OF_RANGE: it is impossible, so its inputs disagree
 * @PMULAB_BELOW_RESOLUTION: no number: too little was counted to tell
 * @PMULAB_UNDEFINED: no number: the formula divides by zero
 * @PMULAB_NOT_COUNTED: no number: an input missed running time, or never ran
 * @PMULAB_NOT_SUPPORTED: no number: this CPU lacks an input
 */
enum pmulab_status {
	PMULAB_OK,
	PMULAB_SHARED_CORE,
	PMULAB_ACROSS_PASSES,
	PMULAB_OUT_OF_RANGE,
	PMULAB_BELOW_RESOLUTION,
	PMULAB_UNDEFINED,
	PMULAB_NOT_COUNTED,
	PMULAB_NOT_SUPPORTED,
};

/**
 * struct pmulab_value - a count, or the result of a formula
 * @name: what it is
 * @unit: "%", "MB/s" and so on, or ""
 * @status: what it is worth
 * @reason: the cause and the cure of @status; "" for PMULAB_OK
 * @number: the value in @unit; NaN where @status gives no number
 * @count: the same with every digit, if @is_count
 * @is_count: whether it is a whole number of events
 * @error: how far off @number may be for lack of resolution, in @unit
 * @spread: if @number is the mean of several runs, its standard error
 *
 * The strings live as long as what the value came from.
 */
struct pmulab_value {
	const char *name;
	const char *unit;
	enum pmulab_status status;
	const char *reason;
	double number;
	uint64_t count;
	int is_count;
	double error;
	double spread;
};

static inline int pmulab_has_number(const struct pmulab_value *value)
{
	return value->status < PMULAB_BELOW_RESOLUTION;
}

/**
 * pmulab_status_name() - name a status, for people and scripts alike
 * @status: the status
 *
 * Return: "ok", "shared core", "across passes", "out of range",
 * "below resolution", "undefined", "not counted" or "not supported".
 */
const char *pmulab_status_name(enum pmulab_status status);

/**
 * pmulab_count_value() - turn a count into a value
 * @name: the event's name
 * @count: what was counted
 * @gaps: its PMULAB_GAP_*
 *
 * Return: the value; it has no number if there are gaps.
 */
struct pmulab_value pmulab_count_value(const char *name, uint64_t count, uint32_t gaps);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif /* PMULAB_VALUE_H */
