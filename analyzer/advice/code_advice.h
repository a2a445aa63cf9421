/* What the rules about hot code share. */
#pragma once

#include "analyzer/query/summary/summary.h"

/* A program may have no setting that helps, so advice to look for one counts with only this part
 * of the time that it concerns. */
#define WORTH_OF_SETTINGS 0.1

/* From 0 to 1: the part of the CPU time outside MPI and OpenMP that `cpu_pct` of all is. */
double code_share_of_work(const struct summary *summary, double cpu_pct);

/* The share of the run time that is sleep outside MPI and OpenMP, which no faster code shortens. */
double code_asleep_pct(const struct summary *summary);

/* The share of the run time that is saved if code with `cpu_pct` of the CPU time runs `speedup`
 * times as fast. */
double code_gain_pct(const struct summary *summary, double cpu_pct, double speedup);

/* Starts the evidence with the group's share and its hottest loop. */
void code_describe_loops(GString *evidence, const struct code_group *group);

/* False for a loop of a numerical library, or of anything that a package manager installed. */
bool code_is_users_own(const struct summary *summary, const struct ranking_row *loop);

/* False if all that runs is installed software, whose calls the user cannot change. */
bool code_has_own_calls(const struct summary *summary);

/* Returns `in_source`, or for installed software what its user can do about threads that wait. */
const char *code_thread_remedy(const struct summary *summary, const char *in_source);

/* With its flags; empty if unknown. */
const char *code_compiler(const struct summary *summary, const struct ranking_row *loop);

bool code_is_fortran(const struct summary *summary, const struct ranking_row *loop);
