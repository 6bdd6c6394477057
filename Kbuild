# SPDX-License-Identifier: GPL-2.0

obj-m := pmulab.o
pmulab-y := $(addprefix module/, main.o device.o quota.o program.o control.o context.o set.o \
	registry.o owner.o task.o resident.o visit.o tally.o foreign.o probes.o hotplug.o \
	claim.o errand.o watchdog.o grant.o)
pmulab-y += $(addprefix module/pmu/, pmu.o image.o unit.o intel.o intel_models.o \
	nehalem_uncore.o p6.o amd.o addresses.o)

# Stable updates change interfaces too, so look at the headers, not the version.
declares = $(shell grep -qs '$(2)' $(srctree)/$(1) && echo -DCOMPAT_HAS_$(3))
compat-flags := \
	$(call declares,include/linux/hrtimer.h,void hrtimer_setup.struct,HRTIMER_SETUP) \
	$(call declares,include/trace/events/sched.h,bool group_dead,EXIT_GROUP_DEAD) \
	$(call declares,arch/x86/include/asm/cpuid/api.h,cpuid_count,CPUID_API) \
	$(call declares,include/linux/mm.h,void vm_flags_mod,VM_FLAGS_MOD) \
	$(call declares,include/linux/syscore_ops.h,void register_syscore.struct,SYSCORE) \
	$(call declares,include/linux/workqueue.h,system_dfl_wq,SYSTEM_DFL_WQ) \
	$(call declares,include/linux/mmu_context.h,leave_mm.void,LEAVE_MM_VOID)

ccflags-y := $(compat-flags) -I$(src) -I$(src)/module -include $(src)/module/compat.h
