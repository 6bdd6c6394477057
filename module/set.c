// SPDX-License-Identifier: GPL-2.0
/* From the events that user space sent to prepared sets. */
#include <linux/capability.h>
#include <linux/slab.h>

#include "set.h"

#define EVENT_FLAGS (PMULAB_EVENT_USER | PMULAB_EVENT_KERNEL | PMULAB_EVENT_ALONE)

/* For a core type that comes online only later: nothing is encoded for it. */
static const struct pmu_image *unknown_type_image(const struct pmu_family *family)
{
	struct pmu_image *image = kzalloc(sizeof(*image), GFP_KERNEL_ACCOUNT);

	if (!image)
		return ERR_PTR(-ENOMEM);
	image->family = family;
	image->absent = U32_MAX;
	return image;
}

static int check_event(const struct pmu_family *family, const struct pmulab_event *event,
		       struct pmulab_refusal *why)
{
	static const struct pmulab_event_form blank;
	bool sees_others = event->flags & PMULAB_EVENT_KERNEL;
	unsigned int type;

	if (event->flags & ~EVENT_FLAGS || event->__reserved || !event->core_types ||
	    event->core_types >> PMU_CORE_TYPES)
		return -EINVAL;

	for (type = 0; type < PMULAB_MAX_CORE_TYPES; type++) {
		const struct pmulab_event_form *form = &event->form[type];

		if (!(event->core_types & BIT(type))) {
			if (form->config || form->extra || form->extra_register)
				return -EINVAL;
		} else if (event->counter >= PMU_FIRST_EXTRA || !family->core[type].caps.counters) {
			why->cause = PMULAB_CAUSE_COUNTER;
			return -EINVAL;
		}
		if (memcmp(form->__reserved, blank.__reserved, sizeof(blank.__reserved)))
			return -EINVAL;
		sees_others |= form->config & PMULAB_CONFIG_ANY_THREAD;
	}

	if (sees_others && !perfmon_capable()) {
		why->cause = PMULAB_CAUSE_PRIVILEGE;
		return -EACCES;
	}
	return 0;
}

static void describe_for_page(struct pmulab_set *set, const struct pmu_image *image)
{
	const struct pmu_counter *counter;
	unsigned int i;

	for (counter = image->counter; counter < image->counter + image->nr_counters; counter++) {
		if (counter->event == PMU_NO_EVENT || !(image->plain & BIT(counter->event)))
			continue;
		set->page_event[counter->event].index = counter->rdpmc;
		if (counter->rdpmc != PMULAB_RDPMC_SLOTS)
			set->page_event[counter->event].bits = counter->bits;
	}
	for (i = 0; i < set->nr_events; i++)
		if (image->direct_metrics & BIT(i))
			set->page_event[i].index = image->metric_byte[i];
}

static void note_needs(struct pmulab_sets *sets, const struct pmu_image *image)
{
	unsigned int i;

	for (i = 0; image->uses & PMULAB_EXTRA_MASK && i < PMU_MAX_EXTRAS; i++) {
		u64 reg = BIT_ULL(PMU_FIRST_EXTRA + i);

		if (!(image->uses & reg))
			continue;
		if (sets->holds & reg && sets->extra[i] != image->extra[i])
			sets->extra[i] = SEVERAL_VALUES;
		else
			sets->extra[i] = image->extra[i];
	}
	sets->uses |= image->uses;
	sets->holds |= image->uses;
	sets->taints |= image->taints;
}

static int prepare_set(struct pmulab_sets *sets, struct pmulab_set *set,
		       const struct pmu_family *family, const struct pmulab_event *events,
		       struct pmulab_refusal *why)
{
	bool hybrid = boot_cpu_has(X86_FEATURE_HYBRID_CPU);
	unsigned int type, i;
	u32 absent = 0;

	for (type = 0; type < (hybrid ? PMU_CORE_TYPES : 1); type++) {
		bool known = family->core[type].caps.counters;
		const struct pmu_image *image;

		if (known)
			image = pmu_build_image(family, type, events, set->nr_events, why);
		else
			image = unknown_type_image(family);
		if (IS_ERR(image))
			return PTR_ERR(image);

		set->image[type] = image;
		note_needs(sets, image);
		describe_for_page(set, image);
		if (known)
			absent |= image->absent;
	}

	for (i = 0; i < set->nr_events; i++) {
		/* Where it stands still on some cores, a bare difference would come out short. */
		if (absent & BIT(i))
			set->page_event[i].bits = 0;
		if (events[i].flags & PMULAB_EVENT_KERNEL)
			set->counts_kernel = true;
		if (events[i].flags & PMULAB_EVENT_ALONE)
			sets->holds |= PMULAB_GENERAL_MASK;
	}
	return 0;
}

/* Returns the number of sets or -errno. */
static int check_events(const struct pmu_family *family, const struct pmulab_event *events,
			unsigned int nr_events, struct pmulab_refusal *why)
{
	unsigned int nr_sets = 0, in_set = 0, i;
	int err;

	for (i = 0; i < nr_events; i++) {
		why->event = i;
		if (events[i].set == nr_sets) {
			nr_sets++;
			in_set = 0;
		} else if (events[i].set + 1 != nr_sets) {
			return -EINVAL;
		}
		if (nr_sets > PMULAB_MAX_SETS || ++in_set > PMULAB_MAX_EVENTS)
			return -E2BIG;
		err = check_event(family, &events[i], why);
		if (err)
			return err;
	}
	why->event = PMULAB_NO_EVENT;
	return nr_sets;
}

/* On failure the caller frees what was prepared. */
int pmulab_sets_prepare(struct pmulab_sets *sets, const struct pmu_family *family,
			const struct pmulab_event *events, unsigned int nr_events,
			struct pmulab_refusal *why)
{
	int nr_sets = check_events(family, events, nr_events, why);
	unsigned int first = 0;
	int err;

	if (nr_sets <= 0)
		return nr_sets;
	sets->set = kcalloc(nr_sets, sizeof(*sets->set), GFP_KERNEL_ACCOUNT);
	if (!sets->set)
		return -ENOMEM;

	while (first < nr_events) {
		struct pmulab_set *set;
		unsigned int n = 0;

		while (first + n < nr_events && events[first + n].set == sets->nr)
			n++;
		set = kzalloc(struct_size(set, page_event, n), GFP_KERNEL_ACCOUNT);
		if (!set)
			return -ENOMEM;
		set->nr_events = n;
		sets->set[sets->nr++] = set;

		err = prepare_set(sets, set, family, events + first, why);
		if (err) {
			if (why->event != PMULAB_NO_EVENT)
				why->event += first;
			return err;
		}
		first += n;
	}
	return 0;
}

void pmulab_sets_free(struct pmulab_sets *sets)
{
	unsigned int i, type;

	for (i = 0; i < sets->nr; i++) {
		for (type = 0; type < PMU_CORE_TYPES; type++)
			kfree(sets->set[i]->image[type]);
		kfree(sets->set[i]);
	}
	kfree(sets->set);
	memset(sets, 0, sizeof(*sets));
}
