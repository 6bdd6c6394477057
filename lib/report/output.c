// SPDX-License-Identifier: MIT
/* Writing a report to a stream, or to a file that no other process has written. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "core/error.h"
#include "report/formats.h"
#include "report/origin.h"
#include "report/output.h"
#include "report/text.h"

static struct timespec started;
static pid_t first_pid;

static __attribute__((constructor(101))) void note_start(void)
{
	clock_gettime(CLOCK_REALTIME, &started);
	first_pid = getpid();
}

int pmulab_report_write(const struct pmulab_report *report, FILE *out, unsigned int format)
{
	int err = pmulab_report_failure(report);
	locale_t plain, callers;

	if (err)
		return err;
	if (format > PMULAB_FORMAT_JSON)
		return pmulab_fail(EINVAL, "there is no report format %u", format);

	plain = newlocale(LC_ALL_MASK, "C", NULL);
	if (!plain)
		return pmulab_fail(ENOMEM, "no memory for the report");
	callers = uselocale(plain);
	if (format == PMULAB_FORMAT_JSON)
		err = pmulab_report_write_json(report, out);
	else if (format == PMULAB_FORMAT_CSV)
		err = pmulab_report_write_csv(report, out);
	else
		err = pmulab_report_write_table(report, out, format);
	uselocale(callers);
	freelocale(plain);

	fflush(out);
	return err ? err : pmulab_stream_failure(out);
}

/* A file is named stem, then numbers that tell it from others, then ending. */
struct file_name {
	char stem[PATH_MAX];
	const char *ending;
	bool has_pid;
	bool has_rank;
};

static const char *ending_of(const char *name)
{
	const char *dot = strrchr(name, '.');

	return dot && dot != name && dot[-1] != '/' && !strpbrk(dot, "/%") ? dot : "";
}

static unsigned int format_of(const char *ending)
{
	if (!strcasecmp(ending, ".json"))
		return PMULAB_FORMAT_JSON;
	if (!strcasecmp(ending, ".csv"))
		return PMULAB_FORMAT_CSV;
	return strcasecmp(ending, ".md") ? PMULAB_FORMAT_TABLE : PMULAB_FORMAT_MARKDOWN;
}

static int expand(const char *name, struct file_name *file)
{
	const char *rank = pmulab_origin_rank();
	size_t length = 0, end;
	struct utsname system;

	*file = (struct file_name){ .ending = ending_of(name) };
	end = strlen(name) - strlen(file->ending);
	if (!end)
		return pmulab_fail(EINVAL, "the output has an empty name");
	uname(&system);

	for (size_t i = 0; i < end; i++) {
		size_t room = sizeof(file->stem) - length;
		char *to = file->stem + length;

		if (name[i] != '%' || name[++i] == '%') {
			length += snprintf(to, room, "%c", name[i]);
		} else if (name[i] == 'h') {
			length += snprintf(to, room, "%s", system.nodename);
		} else if (name[i] == 'p') {
			length += snprintf(to, room, "%d", getpid());
			file->has_pid = true;
		} else if (name[i] == 'r') {
			length += snprintf(to, room, "%s", rank ? rank : "0");
			file->has_rank = true;
		} else {
			return pmulab_fail(
				EINVAL,
				"output '%s': after %% comes h (host), p (process), r (rank) or %%",
				name);
		}
		if (length >= sizeof(file->stem))
			return pmulab_fail(ENAMETOOLONG, "the output's name is too long: %s", name);
	}
	return 0;
}

/* Pipes, devices and the process's own descriptors are written as they are. */
static bool is_stream(const char *name)
{
	struct stat status;

	return !strncmp(name, "/dev/std", strlen("/dev/std")) ||
	       !strncmp(name, "/dev/fd/", strlen("/dev/fd/")) ||
	       (!stat(name, &status) && !S_ISREG(status.st_mode));
}

static int cannot_save(const char *path)
{
	return pmulab_fail(errno, "cannot save a report as %s: %s", path, strerror(errno));
}

static int check_name(const char *name)
{
	struct file_name file;
	struct stat status;
	int err = expand(name, &file);

	if (err)
		return err;
	if (!stat(name, &status) && S_ISDIR(status.st_mode)) {
		errno = EISDIR;
		return cannot_save(name);
	}
	if (access(name, W_OK) && access(dirname(file.stem), W_OK | X_OK))
		return cannot_save(name);
	return 0;
}

char *pmulab_report_prepare_name(const char *name)
{
	char directory[PATH_MAX] = "", *whole, *to;

	if (check_name(name))
		return NULL;
	if (*name != '/' && !getcwd(directory, sizeof(directory))) {
		cannot_save(name);
		return NULL;
	}
	whole = malloc(2 * strlen(directory) + strlen(name) + sizeof("/"));
	if (!whole) {
		cannot_save(name);
		return NULL;
	}

	to = whole;
	for (const char *from = directory; *from; from++) {
		if (*from == '%')
			*to++ = '%';
		*to++ = *from;
	}
	sprintf(to, "%s%s", *directory ? "/" : "", name);
	return whole;
}

static bool is_from_older_run(const struct stat *status)
{
	if (status->st_mtim.tv_sec != started.tv_sec)
		return status->st_mtim.tv_sec < started.tv_sec;
	return status->st_mtim.tv_nsec < started.tv_nsec;
}

/* Returns an empty file that is locked until its close, or -1; EEXIST if it is another's. */
static int take_file(const char *path, bool may_replace)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
	struct stat status;

	if (fd < 0)
		return -1;
	while (flock(fd, LOCK_EX) && errno == EINTR)
		;
	if (!fstat(fd, &status)) {
		if (status.st_size && !(may_replace && is_from_older_run(&status)))
			errno = EEXIST;
		else if (!ftruncate(fd, 0))
			return fd;
	}
	close(fd);
	return -1;
}

static int take_free_file(const struct file_name *file, char path[PATH_MAX])
{
	const char *rank = file->has_pid || file->has_rank ? NULL : pmulab_origin_rank();
	/* A forked child leaves the plain name to its parent, which tends to finish later. */
	unsigned int attempt = !file->has_pid && getpid() != first_pid;

	for (;; attempt++) {
		char number[32] = "";
		int fd;

		if (attempt == 1)
			sprintf(number, ".%d", getpid());
		else if (attempt)
			sprintf(number, ".%d.%u", getpid(), attempt);
		if (snprintf(path, PATH_MAX, "%s%s%s%s%s", file->stem, rank ? "." : "",
			     or_empty(rank), number, file->ending) >= PATH_MAX) {
			errno = ENAMETOOLONG;
			return -1;
		}
		fd = take_file(path, !attempt && !file->has_pid);
		if (fd >= 0 || errno != EEXIST)
			return fd;
	}
}

/* The kernel's own stamp can be a tick early, and so seem to be from before a start. */
static void stamp_exactly(int fd)
{
	struct timespec times[2] = { { .tv_nsec = UTIME_OMIT } };

	clock_gettime(CLOCK_REALTIME, &times[1]);
	futimens(fd, times);
}

int pmulab_report_save(const struct pmulab_report *report, const char *name)
{
	bool stream = is_stream(name);
	struct file_name file;
	char path[PATH_MAX];
	int fd, err;
	FILE *out;

	err = pmulab_report_failure(report);
	if (!err)
		err = expand(name, &file);
	if (err)
		return err;

	snprintf(path, sizeof(path), "%s", name);
	fd = stream ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC) : take_free_file(&file, path);
	out = fd < 0 ? NULL : fdopen(fd, "w");
	if (!out) {
		err = cannot_save(path);
		if (fd >= 0)
			close(fd);
		return err;
	}

	err = pmulab_report_write(report, out, format_of(file.ending));
	if (err)
		pmulab_fail(-err, "%s: %s", path, pmulab_error());
	if (!stream)
		stamp_exactly(fd);
	if (fclose(out) && !err)
		err = cannot_save(path);
	return err;
}
