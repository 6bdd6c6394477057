// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "encoding.h"
#include "machine.h"

#define CPU_DIRECTORY "/sys/devices/system/cpu"

/* The rest of the first line that has @field before its colon, or of the first of all */
static char *read_field(const char *path, const char *field)
{
	FILE *file = fopen(path, "re");
	char *line = NULL, *value = NULL;
	size_t size = 0;

	if (!file)
		return NULL;
	while (!value && getline(&line, &size, file) > 0) {
		const char *rest = line;

		if (field) {
			if (strncmp(line, field, strlen(field)))
				continue;
			rest += strlen(field);
			rest += strspn(rest, "\t");
			if (*rest++ != ':')
				continue;
			rest += strspn(rest, " ");
		}
		value = allocated(strndup(rest, strcspn(rest, "\n")));
	}
	free(line);
	fclose(file);
	return value;
}

char *read_setting(const char *path)
{
	return read_field(path, NULL);
}

char *read_cpuinfo(const char *field)
{
	return read_field("/proc/cpuinfo", field);
}

bool setting_has(const char *path, const char *text)
{
	char *value = read_setting(path);
	bool found = value && strstr(value, text);

	free(value);
	return found;
}

static bool mark_cpus(const char *list, bool marked[MAX_CPUS])
{
	char *end;

	do {
		unsigned long first, last;

		list += strspn(list, " ");
		if (!isdigit((unsigned char)*list))
			return false;
		first = strtoul(list, &end, 10);
		last = first;
		if (*end == '-' && isdigit((unsigned char)end[1]))
			last = strtoul(end + 1, &end, 10);
		if (last < first || last >= MAX_CPUS)
			return false;
		while (first <= last)
			marked[first++] = true;
		list = end + 1;
	} while (*end == ',');
	return !*end;
}

struct cpu_list parse_cpus(const char *list)
{
	char *online_list = read_setting(CPU_DIRECTORY "/online");
	struct cpu_list result = { zeroed(MAX_CPUS, sizeof(*result.cpus)), 0 };
	bool online[MAX_CPUS] = {}, wanted[MAX_CPUS] = {};

	if (!online_list || !mark_cpus(online_list, online))
		fail("cannot read " CPU_DIRECTORY "/online; is /sys mounted?");
	if (!mark_cpus(list ?: online_list, wanted))
		fail("'%s' is not a list of CPUs, such as 0,2-3; online are %s", list, online_list);
	for (unsigned int cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (wanted[cpu] && !online[cpu])
			fail("CPU %u is not online; online are %s", cpu, online_list);
		if (wanted[cpu])
			result.cpus[result.n++] = cpu;
	}
	free(online_list);
	return result;
}

struct cpu_list online_cpus(void)
{
	return parse_cpus(NULL);
}

struct cpu_list packages_of(const unsigned int *cpus, unsigned int n)
{
	struct cpu_list online = online_cpus(), packages = { zeroed(MAX_CPUS, sizeof(*cpus)), 0 };
	bool seen[MAX_CPUS] = {};

	for (unsigned int i = 0; i < (n ?: online.n); i++) {
		char *path = formatted(CPU_DIRECTORY "/cpu%u/topology/physical_package_id",
				       n ? cpus[i] : online.cpus[i]);
		char *text = read_setting(path);
		unsigned long package = text ? strtoul(text, NULL, 10) : MAX_CPUS;

		if (package >= MAX_CPUS)
			fail("cannot read %s", path);
		if (!seen[package])
			packages.cpus[packages.n++] = package;
		seen[package] = true;
		free(path);
		free(text);
	}
	free(online.cpus);
	return packages;
}

void print_cpus(FILE *out, const unsigned int *cpus, unsigned int n)
{
	for (unsigned int first = 0, last; first < n; first = last + 1) {
		for (last = first; last + 1 < n && cpus[last + 1] == cpus[last] + 1;)
			last++;
		fprintf(out, "%s%u", first ? "," : "", cpus[first]);
		if (last > first)
			fprintf(out, "-%u", cpus[last]);
	}
}

const struct pmulab_cpu *this_cpu(void)
{
	static struct pmulab_cpu *cpu;

	if (!cpu)
		cpu = open_cpu(NULL);
	return cpu;
}

/* The governor of every CPU, or "mixed"; NULL where there is none */
static char *governor(void)
{
	char *common = NULL;
	glob_t policies;

	if (glob(CPU_DIRECTORY "/cpufreq/policy*/scaling_governor", 0, NULL, &policies))
		return NULL;
	for (size_t i = 0; i < policies.gl_pathc; i++) {
		char *name = read_setting(policies.gl_pathv[i]);

		if (!name)
			continue;
		if (common && strcmp(common, name)) {
			free(name);
			name = formatted("mixed");
		}
		free(common);
		common = name;
	}
	globfree(&policies);
	return common;
}

json_t *describe_machine(void)
{
	const struct pmulab_cpu *cpu = this_cpu();
	char *microcode = read_cpuinfo("microcode"), *policy = governor();
	json_t *machine = json_pack("{s:o, s:o, s:o, s:s, s:o}", "cpu",
				    json_text(pmulab_cpu_id(cpu)), "model",
				    json_text(pmulab_cpu_name(cpu)), "microcode",
				    json_text(microcode ?: "unknown"), "smt",
				    pmulab_cpu_smt(cpu) ? "on" : "off", "governor",
				    json_text(policy ?: "none"));

	free(microcode);
	free(policy);
	return allocated(machine);
}
