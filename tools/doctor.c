// SPDX-License-Identifier: MIT
/* pmulab doctor: why counting would fail here, and the cure. */
#include <cpuid.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "doctor.h"
#include "encoding.h"
#include "machine.h"
#include "subcommands.h"

#define SECURE_BOOT "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
#define CPUID_HYPERVISOR (1U << 31) /* leaf 1, ECX */
#define CPUID_AMD_COUNTERS (1U << 23) /* leaf 0x80000001, ECX */
#define MAX_LISTED 8

#define JOIN_GROUP "sudo usermod -aG $(stat -c %G " PMULAB_DEVICE ") $USER, and log in again"
#define ADMIT_GROUP                                                          \
	"use sudo, or let your group in: sudo chgrp $(id -g) " PMULAB_DEVICE \
	"; sudo chmod 660 " PMULAB_DEVICE

enum level {
	FINE,
	REMARK,
	FAULT
};

static const char *const level_names[] = { [FINE] = "ok", [REMARK] = "note", [FAULT] = "fail" };

static json_t *findings;
static bool faulty;

/* It frees @text. */
static void find(const char *topic, enum level level, char *text, const char *cure)
{
	json_array_append_new(findings, json_pack("{s:s, s:s, s:o, s:s*}", "topic", topic, "status",
						  level_names[level], "finding", json_text(text),
						  "cure", cure));
	faulty |= level == FAULT;
	free(text);
}

static const char *text_of(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key)) ?: "";
}

static struct cpuid {
	unsigned int eax, ebx, ecx, edx;
} cpuid(unsigned int leaf)
{
	struct cpuid r = { 0 };

	__get_cpuid_count(leaf, 0, &r.eax, &r.ebx, &r.ecx, &r.edx);
	return r;
}

static void examine_cpu(const json_t *machine)
{
	const char *model = text_of(machine, "model");

	if (strcmp(model, "intel") && strcmp(model, "amd"))
		find("cpu", FINE, formatted("%s (%s)", model, text_of(machine, "cpu")), NULL);
	else
		find("cpu", REMARK,
		     formatted("%s is not in the tables: only generic and raw events work",
			       text_of(machine, "cpu")),
		     "add its events with 'pmulab import'");

	if (!(cpuid(1).ecx & CPUID_HYPERVISOR))
		return;
	if ((cpuid(0xa).eax & 0xff) || (cpuid(0x80000001).ecx & CPUID_AMD_COUNTERS))
		find("vm", REMARK, formatted("this is a virtual machine, where rdpmc may be slow"),
		     NULL);
	else
		find("vm", FAULT, formatted("this virtual machine has no PMU"),
		     "give it one (QEMU: -cpu host,pmu=on), or use bare metal");
}

/* The variable's value follows four bytes of attributes. */
static bool secure_boot(void)
{
	int fd = open(SECURE_BOOT, O_RDONLY | O_CLOEXEC);
	char on = 0;

	if (fd < 0)
		return false;
	if (pread(fd, &on, 1, 4) != 1)
		on = 0;
	close(fd);
	return on;
}

static const char *why_modules_need_signing(void)
{
	static const char lockdown[] = "/sys/kernel/security/lockdown";

	if (secure_boot())
		return "Secure Boot is on";
	if (setting_has(lockdown, "[integrity]") || setting_has(lockdown, "[confidentiality]"))
		return "the kernel is locked down";
	if (setting_has("/sys/module/module/parameters/sig_enforce", "Y"))
		return "module.sig_enforce is set";
	return NULL;
}

static bool examine_module(void)
{
	const char *signing;

	if (!access("/sys/module/pmulab", F_OK) || !access(PMULAB_DEVICE, F_OK)) {
		find("module", FINE, formatted("loaded"), NULL);
		return true;
	}
	find("module", FAULT, formatted("not loaded"),
	     "sudo modprobe pmulab, or sudo insmod pmulab.ko; dmesg says why if that fails");
	signing = why_modules_need_signing();
	if (signing)
		find("signing", FAULT, formatted("%s, so only a signed module loads", signing),
		     "sign pmulab.ko with a key enrolled by 'mokutil --import', or turn Secure Boot off");
	return false;
}

static bool examine_device(struct pmulab_caps *caps)
{
	struct stat status;

	if (stat(PMULAB_DEVICE, &status)) {
		find("device", FAULT, formatted(PMULAB_DEVICE ": %s", strerror(errno)),
		     "in a container, pass it in with --device " PMULAB_DEVICE);
		return false;
	}
	if (access(PMULAB_DEVICE, R_OK | W_OK)) {
		find("device", FAULT, formatted("no permission to open " PMULAB_DEVICE),
		     status.st_mode & 0020 ? JOIN_GROUP : ADMIT_GROUP);
		return false;
	}
	if (pmulab_query(NULL, caps, NULL)) {
		find("device", FAULT, formatted("%s", pmulab_error()), NULL);
		return false;
	}
	find("device", FINE, formatted(PMULAB_DEVICE " drives this PMU as %s", caps->family), NULL);
	return true;
}

static void examine_rdpmc(const json_t *tests)
{
	char *setting = read_setting("/sys/bus/event_source/devices/cpu/rdpmc") ?:
				read_setting("/sys/bus/event_source/devices/cpu_core/rdpmc");
	const char *cure = "echo 1 | sudo tee /sys/bus/event_source/devices/cpu*/rdpmc";
	bool direct = false;
	json_t *test;
	size_t i;

	json_array_foreach(tests, i, test)
		direct |= json_is_true(json_object_get(test, "rdpmc"));
	if (setting && !strcmp(setting, "2"))
		find("rdpmc", REMARK,
		     formatted("sysfs rdpmc is 2, so any process can read any count"), cure);
	else if (direct)
		find("rdpmc", FINE, formatted("reads need no system call"), NULL);
	else
		find("rdpmc", REMARK,
		     formatted("%s, so each read is a system call",
			       setting && !strcmp(setting, "0") ? "sysfs rdpmc is 0" :
								  "rdpmc is not allowed"),
		     cure);
	free(setting);
}

static struct pmulab *examine_claim(const json_t *holders)
{
	static const struct pmulab_options options = { .scope = PMULAB_SCOPE_CLAIM };
	bool watchdog = setting_has("/proc/sys/kernel/nmi_watchdog", "1");
	struct pmulab *claim = pmulab_open_raw(NULL, 0, &options);
	bool busy = !claim && errno == EBUSY;
	json_t *holder;
	size_t i;

	if (claim)
		find("claim", FINE,
		     formatted("the PMU can be had%s",
			       watchdog ? "; the NMI watchdog pauses meanwhile" : ""),
		     NULL);
	else
		find("claim", FAULT, formatted("%s", pmulab_error()),
		     busy ? "end the holder, or measure with --wait" : NULL);

	/* Software events and tracepoints look the same from here, and are in nobody's way. */
	json_array_foreach(holders, i, holder)
		if (busy || strcmp(text_of(holder, "uses"), "perf"))
			find("holder", REMARK,
			     formatted("process %d (%s) uses %s",
				       (int)json_integer_value(json_object_get(holder, "pid")),
				       text_of(holder, "name"), text_of(holder, "uses")),
			     NULL);
	if (busy && !json_array_size(holders))
		find("holder", REMARK, formatted("no process in sight holds it"),
		     geteuid() ? "run as root, to see all users' processes" :
				 "look for a KVM guest, a BPF program or another container");
	return claim;
}

static char *describe_test(const json_t *test)
{
	char *what = json_object_get(test, "reason") ?
			     formatted("%s", text_of(test, "reason")) :
			     formatted("%s were %lld in the loop and %lld in system calls",
				       text_of(test, "event"),
				       json_integer_value(json_object_get(test, "loop")),
				       json_integer_value(json_object_get(test, "system_calls")));
	char *text = formatted("%s counter %s, %s mode: %s", text_of(test, "pmu"),
			       text_of(test, "counter"), text_of(test, "mode"), what);

	free(what);
	return text;
}

static void examine_counters(const json_t *tests)
{
	unsigned int right = 0, wrong = 0, skipped = 0;
	const json_t *first_skipped = NULL;
	json_t *test;
	size_t i;

	json_array_foreach(tests, i, test) {
		const char *status = text_of(test, "status");

		if (!strcmp(status, "ok"))
			right++;
		else if (!strcmp(status, "skipped") && !skipped++)
			first_skipped = test;
		else if (!strcmp(status, "wrong") && wrong++ < MAX_LISTED)
			find("counter", FAULT, describe_test(test), NULL);
	}
	find("counters", wrong || !right ? FAULT : FINE,
	     formatted("a known loop counts right in %u of %u tries of a counter and a mode", right,
		       right + wrong),
	     wrong ? "trust no count here, and send us the output of 'pmulab doctor --json'" :
		     NULL);
	if (first_skipped) {
		char *example = describe_test(first_skipped);

		find("counters", REMARK, formatted("%u not tried, such as %s", skipped, example),
		     NULL);
		free(example);
	}
}

static void print_findings(FILE *out)
{
	json_t *finding;
	size_t i;

	json_array_foreach(findings, i, finding) {
		const char *status = text_of(finding, "status");
		enum style colour = !strcmp(status, level_names[FINE])	? GOOD :
				    !strcmp(status, level_names[FAULT]) ? BAD :
									  WARNING;

		fprintf(out, "%s%-4s%s  %-8s  ", style(out, colour), status, style(out, PLAIN),
			text_of(finding, "topic"));
		print_text(out, text_of(finding, "finding"));
		fputc('\n', out);
		if (json_object_get(finding, "cure"))
			fprintf(out, "%16s%sCure:%s %s\n", "", style(out, BOLD), style(out, PLAIN),
				text_of(finding, "cure"));
	}
	fprintf(out, "\nCounting %s.\n", faulty ? "does not work" : "works");
}

static json_t *json_pmu(const struct pmulab_caps *caps)
{
	json_t *cores = json_array();

	for (unsigned int type = 0; type < PMULAB_MAX_CORE_TYPES; type++) {
		const struct pmulab_core_caps *core = &caps->core[type];

		if (core->counters)
			json_array_append_new(cores,
					      json_pack("{s:s?, s:o, s:o, s:i, s:i}", "pmu",
							pmulab_cpu_pmu_name(this_cpu(), type),
							"counters", json_hex(core->counters),
							"config_mask", json_hex(core->config_mask),
							"general_width", core->general_width,
							"fixed_width", core->fixed_width));
	}
	return json_pack("{s:o, s:o, s:o}", "family", json_text(caps->family), "busy",
			 json_hex(caps->busy), "cores", cores);
}

/* What a maintainer needs, and nothing that names the user or the host */
static void add_hardware(json_t *machine)
{
	static const unsigned int leaves[] = { 1, 0xa, 0x1a, 0x23, 0x80000001, 0x80000022 };
	json_t *registers = json_object();
	char *brand = read_cpuinfo("model name");
	struct utsname system = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(leaves); i++) {
		struct cpuid r = cpuid(leaves[i]);
		char *key = formatted("%#x", leaves[i]);

		json_object_set_new(registers, key,
				    json_sprintf("%08x %08x %08x %08x", r.eax, r.ebx, r.ecx,
						 r.edx));
		free(key);
	}
	uname(&system);
	json_object_update_new(machine,
			       json_pack("{s:o, s:o, s:o}", "brand", json_text(brand ?: ""),
					 "kernel", json_text(system.release), "cpuid", registers));
	free(brand);
}

static int run_doctor(int argc, char **argv)
{
	json_t *machine, *holders, *tests = NULL, *pmu = NULL, *document;
	struct pmulab *claim = NULL;
	const char *output = NULL;
	struct pmulab_caps caps;
	bool json = false;
	FILE *out;
	int key;

	while ((key = next_option()) != -1) {
		if (key == 'j')
			json = true;
		else
			output = optarg;
	}
	if (optind < argc)
		fail_usage("unexpected '%s'", argv[optind]);
	out = open_output(output, stdout);
	findings = allocated(json_array());
	machine = describe_machine();
	holders = find_holders();

	examine_cpu(machine);
	if (examine_module() && examine_device(&caps)) {
		claim = examine_claim(holders);
		/* Firmware's counters show only under a claim. */
		pmulab_query(NULL, &caps, NULL);
		pmu = json_pmu(&caps);
	}
	if (claim) {
		tests = test_counters(&caps);
		examine_counters(tests);
		examine_rdpmc(tests);
		pmulab_close(claim);
	}

	if (json) {
		add_hardware(machine);
		document = new_document();
		json_object_update_new(document,
				       json_pack("{s:s, s:b, s:o, s:o?, s:o, s:o, s:o?}", "pmulab",
						 PMULAB_VERSION, "works", !faulty, "machine",
						 machine, "pmu", pmu, "findings", findings,
						 "holders", holders, "counters", tests));
		print_document(out, document);
	} else {
		print_findings(out);
	}
	close_output(out, output);
	return faulty;
}

static const struct option_help options[] = {
	{ 'j', "json", NULL, "write a hardware report" },
	{ 'o', "output", "FILE", "write there instead of stdout" },
	{},
};

const struct subcommand doctor_subcommand = {
	.name = "doctor",
	.summary = "find out whether counting works here, and if not, why",
	.usage = "[OPTION]...",
	.options = options,
	.details =
		"It looks at the CPU, the module, permissions and who holds the PMU, and counts\n"
		"a known loop on every counter in each mode; kernel mode needs root.\n"
		"It exits with 0 only if counting works.\n"
		"\n"
		"Examples:\n"
		"  pmulab doctor\n"
		"  sudo pmulab doctor --json -o hardware.json\n",
	.run = run_doctor,
};
