// SPDX-License-Identifier: MIT
/* The assembler reads and writes memory files, so nothing is left behind on any exit. */
#include <errno.h>
#include <link.h>
#include <regex.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "assemble.h"
#include "command.h"

#define MAX_MESSAGES 10
/* A slip in .rept or .fill can ask for any amount of these. */
#define MAX_ASSEMBLER_SECONDS 10
#define MAX_ASSEMBLER_BYTES (1 << 30)

/* Only AT&T's has %registers and $numbers. Comments do not count. */
static enum syntax guess_syntax(const char *source)
{
	regex_t pattern;
	int missing;

	if (regcomp(&pattern, "^[^#]*(%[a-z]{2}|%[rk][0-9]|\\$[-0-9])",
		    REG_EXTENDED | REG_ICASE | REG_NEWLINE | REG_NOSUB))
		fail("out of memory");
	missing = regexec(&pattern, source, 0, NULL, 0);
	regfree(&pattern);
	return missing ? INTEL_SYNTAX : ATT_SYNTAX;
}

/* To the assembler a lone CR is a space, so a comment would swallow the lines after it. */
static char *with_newlines(const char *source)
{
	char *text = allocated(strdup(source));

	for (char *end = text; (end = strchr(end, '\r')); end++)
		*end = end[1] == '\n' ? ' ' : '\n';
	return text;
}

static FILE *memory_file(void)
{
	FILE *file = fdopen(memfd_create("pmulab", 0), "w+");

	if (!file)
		fail("cannot make a file for the assembler: %s", strerror(errno));
	return file;
}

static void limit(pid_t pid, int resource, rlim_t most)
{
	prlimit(pid, resource, &(struct rlimit){ most, most }, NULL);
}

static bool run_assembler(FILE *source, FILE *object, FILE *messages)
{
	char *output = formatted("/dev/fd/%d", fileno(object));
	char *assembler = getenv("AS") ?: "as", *bits = sizeof(long) == 8 ? "--64" : "--32";
	char *const argv[] = { assembler, bits, "--fatal-warnings", "-o", output, NULL };
	posix_spawn_file_actions_t actions;
	int error, status;
	pid_t pid;

	signal(SIGCHLD, SIG_DFL);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, fileno(source), STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, fileno(messages), STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, fileno(messages), STDERR_FILENO);
	error = posix_spawnp(&pid, argv[0], &actions, NULL, argv, environ);
	if (error)
		fail("cannot run the assembler '%s': %s; install binutils, or name one in AS",
		     argv[0], strerror(error));
	limit(pid, RLIMIT_CORE, 0);
	limit(pid, RLIMIT_CPU, MAX_ASSEMBLER_SECONDS);
	limit(pid, RLIMIT_AS, MAX_ASSEMBLER_BYTES);
	limit(pid, RLIMIT_FSIZE, (rlim_t)16 * MAX_CODE_SIZE);
	posix_spawn_file_actions_destroy(&actions);
	free(output);
	if (waitpid(pid, &status, 0) < 0)
		fail("cannot wait for the assembler: %s", strerror(errno));
	if (WIFSIGNALED(status))
		fail("the assembler was stopped (%s): a snippet is at most %d bytes of code",
		     strsignal(WTERMSIG(status)), MAX_CODE_SIZE);
	return !status;
}

static void relay_messages(FILE *messages, const char *origin)
{
	static const char input[] = "{standard input}";
	unsigned int shown = 0;
	char *line = NULL;
	size_t size = 0;

	rewind(messages);
	while (shown < MAX_MESSAGES && getline(&line, &size, messages) > 0) {
		line[strcspn(line, "\n")] = '\0';
		if (strstr(line, "Assembler messages:"))
			continue;
		if (strncmp(line, input, strlen(input)))
			notice("%s", line);
		else
			notice("%s%s", origin, line + strlen(input));
		shown++;
	}
	free(line);
}

static void read_at(FILE *object, size_t offset, void *buffer, size_t size)
{
	if (pread(fileno(object), buffer, size, (off_t)offset) != (ssize_t)size)
		fail("the assembler's output is not an ELF object");
}

static struct code extract_code(FILE *object, const char *origin)
{
	ElfW(Ehdr) header;
	struct code code = { 0 };

	read_at(object, 0, &header, sizeof(header));
	for (size_t i = 0; i < header.e_shnum; i++) {
		ElfW(Shdr) section;

		read_at(object, header.e_shoff + i * sizeof(section), &section, sizeof(section));
		if (section.sh_type == SHT_REL || section.sh_type == SHT_RELA)
			fail("%s uses a symbol or an absolute address, and a snippet is not linked; is a register misspelled?",
			     origin);
		if (!(section.sh_flags & SHF_ALLOC) || !section.sh_size ||
		    section.sh_type == SHT_NOTE)
			continue;
		if (!(section.sh_flags & SHF_EXECINSTR) || code.bytes)
			fail("%s has data or several sections; a snippet is code alone", origin);
		if (section.sh_size > MAX_CODE_SIZE)
			fail("%s makes more than %d bytes of code", origin, MAX_CODE_SIZE);
		code = (struct code){ zeroed(section.sh_size, 1), section.sh_size };
		read_at(object, section.sh_offset, code.bytes, code.size);
	}
	return code;
}

struct code assemble(const char *source, const char *origin, enum syntax syntax)
{
	FILE *input = memory_file(), *object = memory_file(), *messages = memory_file();
	char *text = with_newlines(source);
	struct code code;

	if (syntax == GUESS_SYNTAX)
		syntax = guess_syntax(text);
	/* On the first line, so that the assembler's line numbers are the user's */
	fprintf(input, "%s%s\n", syntax == INTEL_SYNTAX ? ".intel_syntax noprefix; " : "", text);
	free(text);
	rewind(input);
	if (!run_assembler(input, object, messages)) {
		relay_messages(messages, origin);
		fail("%s is not valid in %s syntax; ';' separates instructions and '#' starts a comment",
		     origin, syntax == INTEL_SYNTAX ? "Intel" : "AT&T");
	}
	code = extract_code(object, origin);
	fclose(input);
	fclose(object);
	fclose(messages);
	return code;
}
