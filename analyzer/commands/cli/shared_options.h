/* Options that several subcommands have. */
#pragma once

#include "analyzer/commands/cli/arguments.h"
#include "analyzer/query/selection/selection.h"

/* Choices in the order of enum format and of enum scaling. */
extern const char *const format_choices[];
extern const char *const scaling_choices[];

/* The row for --format; read it with arguments_choice(arguments, "format"). */
#define FORMAT_OPTION(choice_list, help_text)                                                      \
    {                                                                                              \
        "-of=, --format=FORMAT", help_text, .aliases = "output-format", .choices = (choice_list)   \
    }

#define CATEGORY_OPTION                                                                            \
    {                                                                                              \
        "--category=libx=Math", "count a library's code as Binary, MPI, OMP, Math, IO, ...",       \
            .aliases = "categories"                                                                \
    }

/* Reads that option into the filter. Fails on bad usage. */
int categories_from_arguments(struct filter *filter, const struct arguments *arguments,
                              struct error *error);

#define SOURCE_FOLDER_OPTION                                                                       \
    {                                                                                              \
        .synopsis = "--source-dir=FOLDER", .help = "where the sources are, if they have moved"     \
    }

/* Sets `*folder` to that option, or to NULL without it. Fails if it is no folder. */
int source_folder_from_arguments(const char **folder, const struct arguments *arguments,
                                 struct error *error);

/* Tables to include. Scope filters choose threads and a time; row filters choose code. */
extern const struct command_option scope_filter_options[];
extern const struct command_option row_filter_options[];

/* Reads the scope filters, and the row filters if the command has them. Fails on bad usage. */
int filter_from_arguments(struct filter *filter, const struct arguments *arguments,
                          struct error *error);
