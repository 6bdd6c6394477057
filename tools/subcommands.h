/* SPDX-License-Identifier: MIT */
/* Each is defined in the file of its name, and listed in main.c. */
#ifndef TOOLS_SUBCOMMANDS_H
#define TOOLS_SUBCOMMANDS_H

#include "command.h"

extern const struct subcommand stat_subcommand;
extern const struct subcommand topdown_subcommand;
extern const struct subcommand snippet_subcommand;
extern const struct subcommand check_subcommand;
extern const struct subcommand doctor_subcommand;
extern const struct subcommand report_subcommand;
extern const struct subcommand encode_subcommand;
extern const struct subcommand list_subcommand;
extern const struct subcommand plan_subcommand;
extern const struct subcommand import_subcommand;

#endif
