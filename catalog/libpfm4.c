// SPDX-License-Identifier: MIT
/* libpfm4's names. It encodes them itself; only how unit masks combine is read from its tables. */
#include <err.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The second needs the first. */
#include "pfmlib_priv.h"

#include "pfmlib_intel_x86_priv.h"

#include "events/rules.h"
#include "generate.h"

#define UNCORE_CLOCK 0xff

struct source {
	struct draft *draft;
	const struct draft_model *model;
	struct draft_table *table;
	pfmlib_pmu_t *pmu;
	struct list disputed;
	FILE *differences;
};

/* libpfm4's full spelling of an event on which the vendor's table overrules it */
struct dispute {
	const char *spelling;
	const struct draft_event *right;
};

static pfmlib_pmu_t *choose_pmu(const char *name)
{
	static pfmlib_pmu_t *pmu;

	if (pmu && !strcmp(pmu->name, name))
		return pmu;
	pfm_terminate();

	/* It takes the first PMU whose name begins so, and "core" begins "coreduo". */
	setenv("LIBPFM_DISABLED_PMUS", "coreduo", 1);
	setenv("LIBPFM_FORCE_PMU", name, 1);
	if (pfm_initialize() != PFM_SUCCESS)
		errx(1, "libpfm4 does not start for %s", name);
	pmu = pfmlib_get_pmu_by_type(PFM_PMU_TYPE_CORE);
	if (!pmu)
		pmu = pfmlib_get_pmu_by_type(PFM_PMU_TYPE_UNCORE);
	if (!pmu || strcmp(pmu->name, name))
		errx(1, "libpfm4 has no PMU %s", name);
	return pmu;
}

static int encode(const char *name, struct draft_event *event, char **spelling)
{
	uint64_t codes[4] = {};
	pfm_pmu_encode_arg_t arg = { .codes = codes, .count = ARRAY_SIZE(codes), .fstr = spelling };
	int result = pfm_get_os_event_encoding(name, PFM_PLM3, PFM_OS_NONE, &arg);

	event->config = codes[0] & ~SELECT_CONTROL_BITS;
	event->extra = codes[1];
	return result;
}

const char *libpfm4_encode(const char *pmu, const char *name, struct draft_event *event)
{
	int result;

	choose_pmu(pmu);
	result = encode(name, event, NULL);
	return result == PFM_SUCCESS ? NULL : pfm_strerror(result);
}

/* An event with several groups of unit masks has a default for each that is not named. */
static void describe_intel_umask(const intel_x86_entry_t *entry, const char *name,
				 struct draft_event *event)
{
	const intel_x86_umask_t *end = entry->umasks + entry->numasks, *umask = entry->umasks;
	uint64_t field = 0, earlier = 0, later = 0;

	while (umask < end && strcmp(umask->uname, name))
		umask++;
	if (umask == end)
		return;
	if (!(umask->uflags & INTEL_X86_NCOMBO))
		event->needs.flags |= NEEDS_COMBINES;
	if (entry->ngrp < 2)
		return;
	for (const intel_x86_umask_t *other = entry->umasks; other < end; other++) {
		if (other->grpid == umask->grpid)
			field |= other->ucode;
		else if (other->grpid > umask->grpid)
			later |= other->ucode;
		else
			earlier |= other->ucode;
	}
	event->needs.field = field & ~later;

	/* ANY_REQUEST often has the bit of ANY_RESPONSE, which would void the response named. */
	if (entry->flags & INTEL_X86_NHM_OFFCORE) {
		event->extra &= ~((event->needs.field & earlier & ~umask->ucode) >> 8);
		event->needs.field >>= 8;
	}
}

static void describe_umask(const struct source *s, const pfm_event_info_t *info, const char *umask,
			   struct draft_event *event)
{
	int i = info->idx & PFMLIB_PMU_PIDX_MASK;

	if (s->model->layout == LAYOUT_AMD)
		describe_amd_umask(s->pmu->pe, i, umask, event);
	else
		describe_intel_umask((const intel_x86_entry_t *)s->pmu->pe + i, umask, event);
}

static bool agree(const struct source *s, const struct draft_event *ours,
		  const struct draft_event *theirs)
{
	uint64_t config = theirs->config;
	unsigned int fixed = config_umask(config) - 1;

	if (!(config & PMULAB_CONFIG_EVENT) && fixed < NR_FIXED &&
	    ours->needs.flags & PMULAB_LISTED_FIXED)
		config = (config & ~CONFIG_CODE) | s->table->hardware.twin[fixed];
	return ours->config == config && ours->extra == theirs->extra;
}

static void compare(struct source *s, const struct draft_event *ours,
		    const struct draft_event *theirs, const char *spelling)
{
	struct dispute dispute = { .right = ours };
	struct draft_event both = *ours;

	if (ours->kind != PMULAB_KIND_NATIVE)
		return;
	if (agree(s, ours, theirs)) {
		both.needs.flags |= theirs->needs.flags;
		both.needs.field = theirs->needs.field;
		check(pmulab_draft_put_event(s->draft, s->table, &both));
		return;
	}
	fprintf(s->differences, "%s %s %" PRIx64 ":%" PRIx64 " %" PRIx64 ":%" PRIx64 "\n",
		s->model->name, ours->name, ours->config, ours->extra, theirs->config,
		theirs->extra);
	dispute.spelling = checked(pmulab_draft_text(s->draft, pmulab_word(spelling)));
	check(pmulab_list_put(s->draft, &s->disputed,
			      pmulab_draft_copy(s->draft, &dispute, sizeof(dispute))));
}

/*
 * libpfm4 gives event code 0 to some programmable top-down events, which would
 * make them other events, and has values for registers that no rule knows.
 */
static bool is_credible(const struct source *s, const struct draft_event *event)
{
	unsigned int umask = config_umask(event->config);
	const char *colon = strchr(event->name, ':');
	struct needs needs = {};

	if (s->table == s->model->table[TABLE_UNCORE])
		return event->config != UNCORE_CLOCK && event->config;
	if (s->model->layout == LAYOUT_INTEL && !(event->config & PMULAB_CONFIG_EVENT))
		return pmulab_pseudo_counter(umask) & s->table->hardware.counters &&
		       (umask == 3 || umask >= 0x80 || (colon && !strcmp(colon, ":SLOTS")));
	pmulab_apply_rules(s->table->rules, s->table->nr_rules,
			   config_event(event->config, s->model->layout), umask, &needs);
	return !(event->config >> 48) && (!event->extra || needs.extra_register);
}

static void add_alias(struct source *s, struct draft_event *event, const char *spelling)
{
	const struct dispute *dispute = pmulab_list_find(&s->disputed, spelling);

	if (dispute) {
		event->config = dispute->right->config;
		event->extra = dispute->right->extra;
		event->needs = dispute->right->needs;
	} else if (!is_credible(s, event)) {
		return;
	}
	event->name = pmulab_draft_text(s->draft, pmulab_word(event->name));
	check(pmulab_draft_put_event(s->draft, s->table, event));
}

static void take_name(struct source *s, const pfm_event_info_t *info, const char *umask,
		      bool shared)
{
	char name[PMULAB_MAX_NAME + 1], *spelling = NULL;
	struct draft_event event = { .name = name, .text = "", .kind = PMULAB_KIND_ALIAS };
	const struct draft_event *ours;

	snprintf(name, sizeof(name), "%s%s%s", info->name, umask ? ":" : "", umask ?: "");
	ours = pmulab_list_find(&s->table->events, name);
	if (shared != !!ours || encode(name, &event, &spelling) != PFM_SUCCESS)
		return;
	if (umask)
		describe_umask(s, info, umask, &event);
	if (ours)
		compare(s, ours, &event, spelling);
	else
		add_alias(s, &event, spelling);
	free(spelling);
}

/* Take the names that the vendor's table has too, or the rest. */
static void take_names(struct source *s, bool shared)
{
	pfm_pmu_info_t pmu = { .size = sizeof(pmu) };

	if (pfm_get_pmu_info(s->pmu->pmu, &pmu) != PFM_SUCCESS)
		errx(1, "libpfm4 does not describe %s", s->pmu->name);
	for (int i = pmu.first_event; i != -1; i = pfm_get_event_next(i)) {
		pfm_event_info_t info = { .size = sizeof(info) };

		if (pfm_get_event_info(i, PFM_OS_NONE, &info) != PFM_SUCCESS)
			continue;
		take_name(s, &info, NULL, shared);
		for (int a = 0; a < info.nattrs; a++) {
			pfm_event_attr_info_t attr = { .size = sizeof(attr) };

			if (pfm_get_event_attr_info(i, a, PFM_OS_NONE, &attr) == PFM_SUCCESS &&
			    attr.type == PFM_ATTR_UMASK)
				take_name(s, &info, attr.name, shared);
		}
	}
}

void add_libpfm4(struct draft *draft, const char *differences_path)
{
	FILE *out = fopen(differences_path, "w");

	if (!out)
		err(1, "%s", differences_path);
	fprintf(out,
		"# Made by \"make catalog\": names that libpfm4 encodes otherwise; see docs/catalog.md.\n"
		"# Model, name, then CONFIG:EXTRA here and in libpfm4\n");
	for (unsigned int m = 0; m < draft->models.n; m++) {
		const struct draft_model *model = draft->models.item[m];

		for (unsigned int t = 0; t < NR_TABLES && model->layout != LAYOUT_POWER6; t++) {
			struct source s = { draft, model, model->table[t], .differences = out };

			if (!s.table || !*s.table->hardware.libpfm4_name)
				continue;
			s.pmu = choose_pmu(s.table->hardware.libpfm4_name);
			take_names(&s, true);
			take_names(&s, false);
		}
	}
	if (fclose(out))
		err(1, "%s", differences_path);
}
