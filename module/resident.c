// SPDX-License-Identifier: GPL-2.0
/* CPU and package scopes: one tally that stays at its station, whatever runs there. */
#include <linux/cpu.h>
#include <linux/slab.h>
#include <linux/topology.h>

#include "resident.h"
#include "tally.h"

/* A package's uncore, while it has contexts. Any one of its CPUs serves it. */
struct package {
	struct list_head node;
	unsigned int id;
	struct pmulab_station station;
};

/* The list changes under the hotplug lock too, so hotplug needs no mutex. */
static DEFINE_MUTEX(packages_mutex);
static LIST_HEAD(packages);

struct arrival {
	struct pmulab_tally *tally;
	struct pmulab_station *station;
	u64 foreign;
};

static int cpu_in_package(unsigned int id, int other_than)
{
	int cpu;

	for_each_online_cpu(cpu)
		if (topology_physical_package_id(cpu) == id && cpu != other_than)
			return cpu;
	return NO_CPU;
}

bool pmulab_target_online(enum pmulab_scope scope, unsigned int target)
{
	if (scope == PMULAB_SCOPE_CPU)
		return target < nr_cpu_ids && cpu_online(target);
	return pmu_uncore_family && pmu_uncore_family->core[0].caps.counters &&
	       cpu_in_package(target, NO_CPU) != NO_CPU;
}

static struct package *find_package(unsigned int id)
{
	struct package *package;

	list_for_each_entry(package, &packages, node)
		if (package->id == id)
			return package;
	return NULL;
}

static void take_uncore(struct pmulab_station *station)
{
	pmu_take(&station->unit);
	pmulab_station_up(station);
}

static struct pmulab_station *get_package_station(unsigned int id)
{
	struct package *package = find_package(id);

	if (package)
		return &package->station;

	package = kzalloc(sizeof(*package), GFP_KERNEL);
	if (!package)
		return NULL;
	package->id = id;
	package->station.unit.family = pmu_uncore_family;
	pmulab_station_init(&package->station, cpu_in_package(id, NO_CPU));
	list_add(&package->node, &packages);
	return &package->station;
}

static void give_back_uncore(void *station)
{
	pmulab_station_down(station, 0);
}

static void put_package_station(struct pmulab_station *station)
{
	struct package *package = container_of(station, struct package, station);

	if (!list_empty(&station->tallies))
		return;
	smp_call_function_single(station->cpu, give_back_uncore, station, true);
	pmulab_station_silence(station);
	list_del(&package->node);
	kfree(package);
}

static void arrive(void *data)
{
	struct arrival *arrival = data;
	struct pmulab_station *station = arrival->station;

	if (!station->up)
		take_uncore(station);
	/* Perf's uncore driver reserves nothing, and stops all the counters as it works. */
	if (station->unit.family->uncore)
		arrival->foreign = station->unit.foreign;
	if (!arrival->foreign)
		pmulab_tally_enter(arrival->tally, station);
}

static int attach_locked(struct pmulab_context *ctx, struct pmulab_refusal *why)
{
	struct arrival arrival = { .tally = ctx->resident };

	if (!pmulab_target_online(ctx->scope, ctx->target))
		return refuse(why, PMULAB_CAUSE_TARGET, -ENODEV);

	if (ctx->scope == PMULAB_SCOPE_CPU)
		arrival.station = per_cpu_ptr(&pmulab_cpu_station, ctx->target);
	else
		arrival.station = get_package_station(ctx->target);
	if (!arrival.station)
		return -ENOMEM;

	smp_call_function_single(arrival.station->cpu, arrive, &arrival, true);
	if (!arrival.foreign)
		return 0;
	put_package_station(arrival.station);
	return refuse(why, PMULAB_CAUSE_PERF, -EBUSY);
}

int pmulab_resident_attach(struct pmulab_context *ctx, struct pmulab_refusal *why)
{
	int err;

	ctx->resident = kzalloc(sizeof(*ctx->resident), GFP_KERNEL_ACCOUNT);
	if (!ctx->resident)
		return -ENOMEM;
	ctx->resident->ctx = ctx;

	cpus_read_lock();
	mutex_lock(&packages_mutex);
	err = attach_locked(ctx, why);
	mutex_unlock(&packages_mutex);
	cpus_read_unlock();

	if (err) {
		kfree(ctx->resident);
		ctx->resident = NULL;
	}
	return err;
}

static void leave(void *tally)
{
	pmulab_tally_leave(tally);
}

void pmulab_resident_detach(struct pmulab_context *ctx)
{
	struct pmulab_tally *tally = ctx->resident;
	struct pmulab_station *station = tally->station;

	cpus_read_lock();
	mutex_lock(&packages_mutex);
	/* An offline CPU's station is down, so leaving it touches no register. */
	if (smp_call_function_single(station->cpu, leave, tally, true)) {
		local_irq_disable();
		leave(tally);
		local_irq_enable();
	}
	if (ctx->scope == PMULAB_SCOPE_PACKAGE)
		put_package_station(station);
	mutex_unlock(&packages_mutex);
	cpus_read_unlock();

	/* It is on no CPU now, so no visit looks at it. */
	ctx->resident = NULL;
	kfree(tally);
}

static struct pmulab_station *package_station_of(unsigned int cpu)
{
	struct package *package = find_package(topology_physical_package_id(cpu));

	return package ? &package->station : NULL;
}

void pmulab_package_cpu_online(unsigned int cpu)
{
	struct pmulab_station *station = package_station_of(cpu);
	struct pmu_unit unit;

	if (pmu_uncore_family)
		pmu_identify(&unit, pmu_uncore_family);
	if (!station || station->up)
		return;

	local_irq_disable();
	pmulab_station_adopt(station);
	take_uncore(station);
	local_irq_enable();
}

static void adopt(void *station)
{
	pmulab_station_adopt(station);
}

void pmulab_package_cpu_offline(unsigned int cpu, u32 gap)
{
	struct pmulab_station *station = package_station_of(cpu);
	int heir;

	if (!station || station->cpu != cpu)
		return;

	heir = cpu_in_package(topology_physical_package_id(cpu), cpu);
	pmulab_station_silence(station);
	if (heir != NO_CPU) {
		smp_call_function_single(heir, adopt, station, true);
		return;
	}
	local_irq_disable();
	pmulab_station_down(station, gap);
	local_irq_enable();
}

void pmulab_package_suspend(void)
{
	struct pmulab_station *station = package_station_of(smp_processor_id());

	if (station)
		pmulab_station_down(station, PMULAB_GAP_SUSPEND);
}

void pmulab_package_resume(void)
{
	struct pmulab_station *station = package_station_of(smp_processor_id());

	if (station)
		take_uncore(station);
}
