/* SPDX-License-Identifier: MIT */
#ifndef PMULAB_CORE_ERROR_H
#define PMULAB_CORE_ERROR_H

/*
 * Set errno and the calling thread's message, and return -code. An argument
 * may be pmulab_error() itself. Control characters become '?', so the message
 * is safe to print whatever the user typed.
 */
__attribute__((cold, format(printf, 2, 3))) int pmulab_fail(int code, const char *format, ...);

#endif
